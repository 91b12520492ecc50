import subprocess

import psutil
import pytest

from devtools.servers.portal import eventually

pytestmark = pytest.mark.sqlite


def test_an_agent_does_its_task_and_the_transcript_has_whole_messages(acp):
    run = acp.run("works")

    assert (run["status"], run["tokens"], run["usd"], acp.task["status"]) == ("finished", None, None, "closed")
    assert acp.transcript(run, "thought") == ["It looks easy."]
    assert acp.transcript(run, "message") == ["I will do it now, in one go."]
    [call], [result] = acp.transcript(run, "tool"), acp.transcript(run, "result")
    assert '"summary": "Done."' in call
    assert "closed" in result


@pytest.mark.parametrize(
    ("agent", "options", "outcome", "error"),
    [
        ("works NeverAnswers", ["--startup", "3"], "not_started", "did not start in 3 s"),
        ("works AsksNobody", [], "not_started", "might act without asking"),
        ("crashes", [], "failed", "status 3 before its turn was over.\nOut of memory."),
        ("goes_silent", ["--silence", "2"], "failed", "silent for 2 s"),
        ("errs", [], "failed", "No such model"),
        ("is_rate_limited", [], "limited", "provider's limit"),
    ],
)
def test_an_agent_that_fails_costs_one_run_and_gives_its_task_back(acp, agent, options, outcome, error):
    acp.run(agent, *options)

    [run] = acp.runs
    assert (run["status"], run["outcome"], acp.task["status"]) == ("failed", outcome, "open")
    assert error in acp.transcript(run, "note")[-1]


def test_rubbish_and_huge_lines_are_bounded_and_the_work_goes_on(acp):
    run = acp.run("prints_rubbish")

    assert (run["status"], acp.task["status"]) == ("finished", "closed")
    assert "[A line of 9,000,001 bytes was left out.]\n" in acp.transcript(run, "output")
    assert 0 < max(map(len, acp.transcript(run, "message"))) <= 16_000


def test_an_agent_that_forgot_its_report_is_reminded(acp):
    run = acp.run("needs_a_reminder")

    assert (run["status"], run["tokens"]) == ("finished", 20)
    assert "You still hold" in acp.task["reports"][0]["summary"]


def test_it_is_reminded_only_once(acp):
    acp.run("forgets")

    assert len(acp.transcript(acp.runs[0], "prompt")) == 2
    assert not acp.task["reports"]


def test_a_stop_cancels_the_turn_and_then_kills_the_agent(acp):
    started = acp.folder / "started"
    with acp.running("waits_for_a_stop"):
        agent = int(eventually(lambda: started.exists() and started.read_text()))
        acp.person("POST", f"runs/{acp.runs[0]['id']}/stop")

    assert [run["status"] for run in acp.runs] == ["stopped"]
    assert (acp.folder / "cancelled").exists()
    assert not psutil.pid_exists(agent)


@pytest.fixture
def type_in(portal, team, tmp_path):
    """Runs `portal` in a folder that is connected for Codex, on a machine that has no other program."""
    (tmp_path / "shop").mkdir()

    def run(*words, **variables):
        bare = {"HOME": str(tmp_path), "PATH": str(tmp_path), **variables}
        options = {"cwd": tmp_path / "shop", "env": bare, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run([*portal.program, *words], text=True, input="{}", **options)

    connected = run("connect", "codex", "--url", portal.url, "--token", team.writer)
    assert connected.returncode == 0, connected.stdout
    return run


def test_a_missing_program_gets_the_line_that_installs_it(type_in):
    refused = type_in("run", "--once")

    assert refused.returncode == 1
    assert "npm install -g @agentclientprotocol/codex-acp" in refused.stdout


def test_in_a_run_the_saved_token_is_never_used(type_in):
    assert type_in("task", "list").returncode == 0
    refused = type_in("task", "list", PORTAL_RUN="r:5")

    assert refused.returncode != 0
    assert "hid PORTAL_TOKEN" in refused.stdout


@pytest.mark.parametrize("hook", ["start", "stop"])
def test_in_a_run_the_hooks_leave_the_briefing_and_the_reminder_to_the_runner(portal, project, team, type_in, hook):
    portal.person.post("letters", json={"to": f"{project}/writer", "body": "Hi"}).raise_for_status()
    command = ["hook", hook, "--profile", "codex"]

    assert type_in(*command, PORTAL_TOKEN=team.writer, PORTAL_RUN="r:5").stdout == ""
    assert type_in(*command, PORTAL_TOKEN=team.writer).stdout != ""
