"""`portal run --exec`, with real processes."""

import json
import signal
import sys
import time
from contextlib import ExitStack, suppress

import psutil
import pytest

from devtools.servers.portal import eventually
from tests.e2e.clients import Shell

pytestmark = pytest.mark.sqlite

PORTAL = f"{sys.executable} -m portal"
# It leaves a daemon that ignores SIGTERM, and notes both process ids.
LEAVES_A_SERVER = """(trap '' TERM; setsid sh -c 'echo $$ >> pids; exec sleep 600' &); echo $$ >> pids
until [ $(wc -l < pids) -ge 2 ]; do sleep 0.05; done"""


@pytest.fixture
def runner(tmp_path):
    """`runner(portal, token, script)` starts `portal run` in the test's folder."""
    with ExitStack() as stack:

        def begin(portal, token, script, *flags):
            (tmp_path / "agent.sh").write_text(script)
            shell = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=token, XDG_CONFIG_HOME=str(tmp_path / "config"))
            process = stack.enter_context(shell.start("run", "--exec", "sh agent.sh", *flags, cwd=tmp_path, text=True))
            stack.callback(process.kill)
            return process

        yield begin


def runs(portal, project, **query):
    return portal.person.get("/runs", params={"project": project, **query}).json()["results"]


def commission(portal, project, role="writer", **fields):
    return portal.person.post("/tasks", json={"title": "Work", "assignee": f"{project}/{role}", **fields}).json()


def status_of(portal, task):
    return portal.person.get(f"/tasks/{task['id']}").json()["status"]


def processes(folder):
    eventually(lambda: (folder / "pids").exists() and len((folder / "pids").read_text().split()) >= 2)
    return [psutil.Process(int(pid)) for pid in (folder / "pids").read_text().split()]


def left_in(folder):
    """The processes, other than runners, that work in this folder."""
    left = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd() == str(folder) and "run" not in process.cmdline():
                left.append(process.cmdline())
    return left


def test_a_script_gets_its_work_as_data_and_completes_it(portal, project, team, runner, tmp_path):
    script = f"cat > prompt; env > env; {PORTAL} task complete $PORTAL_TASK Done"
    idle = runner(portal, team.writer, script, "--once")
    assert (idle.communicate(), idle.returncode, (tmp_path / "prompt").exists()) == (("", ""), 0, False)
    task = commission(portal, project, description="$(touch pwned) `touch pwned`")

    printed, _ = runner(portal, team.writer, script, "--once").communicate()

    [run] = runs(portal, project)
    assert (run["status"], status_of(portal, task)) == ("finished", "closed")
    assert [line.split(" ", 2)[2] for line in printed.splitlines()] == [
        f"started {run['ref']} for {task['ref']}",
        f"ended {run['ref']}: finished",
    ]
    assert "$(touch pwned)" in (tmp_path / "prompt").read_text()
    assert not (tmp_path / "pwned").exists()
    assert team.writer not in (tmp_path / "env").read_text()


def test_once_tries_each_piece_of_work_once_and_leaves_no_server_behind(portal, project, team, runner, tmp_path):
    task = commission(portal, project)

    assert runner(portal, team.writer, LEAVES_A_SERVER, "--once").wait() == 0

    assert ([run["status"] for run in runs(portal, project)], status_of(portal, task)) == (["finished"], "open")
    assert left_in(tmp_path) == []


@pytest.mark.parametrize(("script", "flags"), [("exit 3", []), ("sleep 600", ["--silence", "0.3"])])
def test_an_agent_that_crashes_or_goes_silent_costs_three_runs(portal, project, team, runner, tmp_path, script, flags):
    letter = portal.person.post("/letters", json={"to": f"{project}/writer", "body": "Hello"}).json()
    runner(portal, team.writer, script, *flags)

    eventually(lambda: team.rest.get("/me").json()["paused"])

    assert [run["status"] for run in runs(portal, project)] == ["failed"] * 3
    assert team.rest.get(f"/letters/{letter['id']}").json()["status"] == "unread"
    assert left_in(tmp_path) == []


@pytest.mark.parametrize("how", ["stop", "cancel", "revoke", "interrupt"])
def test_a_stop_reaches_the_agent_and_all_that_it_started(portal, project, team, runner, tmp_path, how):
    issued = portal.person.post("/tokens", json={"role": f"{project}/writer"}).json()
    process = runner(portal, issued["token"], f"{LEAVES_A_SERVER}; yes")
    task = commission(portal, project)
    processes(tmp_path)
    [run] = runs(portal, project)

    match how:
        case "stop":
            portal.person.post(f"/runs/{run['id']}/stop")
        case "cancel":
            portal.person.post(f"/tasks/{task['id']}/cancel")
        case "revoke":
            portal.person.delete(f"/tokens/{issued['id']}")
        case "interrupt":
            process.send_signal(signal.SIGINT)

    eventually(lambda: left_in(tmp_path) == [])
    if how in ("revoke", "interrupt"):
        assert process.wait() == (how == "revoke")
    assert [run["status"] for run in runs(portal, project)] == ["stopped"]
    assert status_of(portal, task) == ("cancelled" if how == "cancel" else "open")


def test_a_run_outlives_the_portal_but_not_its_runner(new_portal, runner, tmp_path):
    portal = new_portal(PORTAL_RUN_LEASE_SECONDS="4")
    portal.project("shop", "lead", "writer")
    token, task = portal.token("shop/writer"), commission(portal, "shop")
    meanwhile = "until [ -e away ]; do sleep 0.1; done; echo Meanwhile; sleep 600"
    script = f"echo $PORTAL_TOKEN > token; {LEAVES_A_SERVER}; {meanwhile}"
    first = runner(portal, token, script)
    agents = processes(tmp_path)

    portal.kill()
    (tmp_path / "away").touch()
    time.sleep(5)  # Longer than the lease.
    portal.start()
    [run] = runs(portal, "shop")
    eventually(lambda: "Meanwhile" in portal.person.get(f"/runs/{run['id']}/transcript").text)
    assert [one["status"] for one in runs(portal, "shop")] == ["running"]
    assert all(agent.is_running() for agent in agents)

    first.kill()
    eventually(lambda: left_in(tmp_path) == [])
    eventually(lambda: runs(portal, "shop", status="lost"))
    assert portal.client((tmp_path / "token").read_text().strip()).get("/me").status_code == 401
    assert status_of(portal, task) == "open"


def test_a_folders_roles_share_the_places_that_parallel_allows(portal, project, team, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shell = Shell(HOME=str(tmp_path / "home"), XDG_CONFIG_HOME=str(tmp_path / "config"))
    for token in (team.lead, team.writer):
        shell("connect", "cursor", "--url", portal.url, "--token", token, "--beside")
    tasks = [commission(portal, project, role) for role in ("lead", "writer")]
    script = f"mkdir busy || exit 1; {PORTAL} whoami >> who; {PORTAL} task complete $PORTAL_TASK Done; rmdir busy"
    (tmp_path / "agent.sh").write_text(script)

    assert shell.start("run", "--once", "--parallel", "1", "--exec", "sh agent.sh").wait() == 0

    assert [status_of(portal, task) for task in tasks] == ["closed"] * 2
    assert {json.loads(line)["role"] for line in (tmp_path / "who").read_text().splitlines()} == {"lead", "writer"}
    for flags, cause in (
        (["--role", "wirter", "--exec", "true"], f"{project}/writer"),
        (["--exec", "no-such-program"], "no program no-such-program"),
    ):
        [line] = (refusal := shell.run("run", "--once", *flags)).stderr.splitlines()
        assert (refusal.exit_code, cause in line) == (1, True)


def test_a_persons_token_runs_nothing(portal):
    refusal = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=portal.person_token).run("run", "--exec", "true")

    assert (refusal.exit_code, "person's token" in refusal.stderr) == (1, True)
