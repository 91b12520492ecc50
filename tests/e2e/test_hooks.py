"""The hooks, given what each program sends them. tests/agents/ runs them inside the real programs."""

import json
import subprocess

import pytest

from portal.client.hooks import running
from tests.e2e.clients import Shell, dead_port

pytestmark = pytest.mark.sqlite

SHELL_TOOL = {"claude-code": "Bash", "codex": "Bash", "gemini": "run_shell_command"}
OWN_TOOL = {"claude-code": "mcp__portal__get", "codex": "mcp__portal__get", "gemini": "mcp_portal_get"}
every_program = pytest.mark.parametrize("program", SHELL_TOOL)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    monkeypatch.setattr(running, "_PATIENCE_SECONDS", 60)  # On a busy machine a hook gives up, and says nothing.
    places = {"HOME": "home", "XDG_CONFIG_HOME": "config", "XDG_CACHE_HOME": "cache"}
    return Shell(**{name: str(tmp_path / place) for name, place in places.items()})


@pytest.fixture
def program():
    return "claude-code"


@pytest.fixture
def hook(shell, portal, team, program):
    shell("connect", program, "--url", portal.url, "--token", team.writer)

    def run(name, session="one", **fields):
        result = shell.run("hook", name, "--profile", program, stdin=json.dumps({"session_id": session, **fields}))
        assert (result.exit_code, result.stderr) == (0, "")
        return result.stdout

    return run


@pytest.fixture
def call(hook, program):
    """Whether a tool call runs, and what the model is told."""

    def run(tool=None, session="one"):
        answer = json.loads(hook("tool", session, tool_name=tool or SHELL_TOOL[program]) or "{}")
        if program == "gemini":
            return answer.get("decision") != "deny", answer.get("reason", "")
        verdict = answer.get("hookSpecificOutput", {})
        assert verdict.get("permissionDecision") in (None, "deny")  # `allow` would go round the program's own gate.
        told = verdict.get("permissionDecisionReason") or verdict.get("additionalContext", "")
        return "permissionDecision" not in verdict, told

    return run


@pytest.fixture
def held(portal, project, team):
    task = portal.person.post("/tasks", json={"title": "Work", "assignee": f"{project}/writer"}).json()
    team.rest.post(f"/tasks/{task['id']}/claim").raise_for_status()
    return task


def write(sender, project, **fields):
    return sender.post("/letters", json={"to": f"{project}/writer", "body": "BODY", **fields}).json()


def test_hooks_tell_of_mail_without_taking_or_quoting_it(portal, project, hook, call, team):
    assert hook("prompt") == hook("stop") == ""
    letter = write(portal.client(team.lead), project, subject="Hi")

    start, news, verdict = hook("start"), hook("prompt"), hook("stop")

    assert f"{project}/writer" in start
    assert news == f"Portal: 1 unread letter ({letter['ref']}).\n"
    assert json.loads(verdict)["decision"] == "block"
    assert "BODY" not in start + verdict
    assert call() == (True, "")
    assert hook("stop", stop_hook_active=True) == ""
    assert team.rest.get(f"/letters/{letter['id']}").json()["status"] == "unread"


def test_each_session_of_a_role_hears_of_each_thing_once(portal, project, hook):
    first = write(portal.person, project)
    assert first["ref"] in hook("prompt", "one")
    assert first["ref"] in hook("prompt", "two")
    assert hook("prompt", "one") == hook("prompt", "two") == ""

    second = write(portal.person, project)
    assert hook("prompt", "one") == hook("prompt", "two") == f"Portal: 1 unread letter ({second['ref']}).\n"


@every_program
@pytest.mark.parametrize("paused", ["", "/roles/writer"])
def test_under_a_pause_every_call_is_refused_but_the_portals_own(portal, project, hook, call, program, held, paused):
    portal.person.patch(f"/projects/{project}{paused}", json={"paused": True, "pause_reason": "Wrong branch"})

    for tool in (None, None, "mcp__portal__x__get"):
        runs, told = call(tool)
        assert (runs, "Wrong branch" in told) == (False, True)
    assert call(OWN_TOOL[program]) == (True, "")
    assert hook("stop") == ""
    portal.person.patch(f"/projects/{project}{paused}", json={"paused": False})
    assert call() == (True, "")


@every_program
def test_a_cancelled_task_refuses_one_call_of_each_session_that_was_alive(portal, hook, call, program, held):
    portal.person.post(f"/tasks/{held['id']}/cancel", json={"reason": "Not\nneeded"})

    assert call(OWN_TOOL[program]) == (True, "")
    for session in ("one", "two"):
        runs, told = call(session=session)
        assert not runs
        assert (
            f'{held["ref"]}, which your role held, was cancelled. Stop working on it. A person wrote: "Not\\n' in told
        )
        assert call(session=session) == (True, "")
    hook("start", "later", source="startup")
    assert call(session="later") == (True, "")


@every_program
def test_a_persons_letter_is_passed_on_once_in_their_words(portal, project, call, program):
    write(portal.person, project, subject="Careful", body="Не трогай main.")

    runs, told = call()
    assert runs == (program != "gemini")
    assert '"Careful": "Не трогай main."' in told
    assert call() == (True, "")


def test_many_long_letters_are_passed_on_over_several_calls(portal, project, call):
    letters = [write(portal.person, project, body="x" * 5000) for _ in range(3)]

    first, second = call()[1], call()[1]

    assert len(first) < 10_000
    assert [(first + second).count(f"letter {letter['ref']}:") for letter in letters] == [1, 1, 1]


@every_program
def test_an_agent_that_stops_with_a_task_is_reminded_once(hook, team, held):
    for letter in team.rest.post("/inbox/claim").json()["results"]:
        team.rest.post(f"/letters/{letter['id']}/done")

    verdict = json.loads(hook("stop"))

    assert (verdict["decision"], held["ref"] in verdict["reason"]) == ("block", True)
    assert hook("stop") == ""


@pytest.mark.parametrize("program", ["gemini"])
def test_gemini_gets_its_context_as_json(portal, project, hook):
    write(portal.person, project)

    for name, event, words in (("start", "SessionStart", f"{project}/writer"), ("prompt", "BeforeAgent", "1 unread")):
        answer = json.loads(hook(name))["hookSpecificOutput"]
        assert (answer["hookEventName"], words in answer["additionalContext"]) == (event, True)


def test_a_live_session_keeps_its_role_when_another_becomes_the_default(shell, portal, project, team, hook, call):
    hook("start", source="startup")
    shell("connect", "claude-code", "--url", portal.url, "--token", team.lead)
    portal.person.patch(f"/projects/{project}/roles/writer", json={"paused": True})

    assert not call()[0]
    hook("start", source="compact")
    assert not call()[0]
    hook("start", "cleared", source="clear")
    assert not call(session="cleared")[0]
    hook("start", "new", source="startup")
    assert call(session="new")[0]


@pytest.mark.parametrize("flags", [[], ["--profile", "claude-code"]])
def test_cursor_does_not_take_claude_codes_role_by_running_its_hooks(shell, hook, flags):
    result = shell.run("hook", "start", *flags, stdin=json.dumps({"conversation_id": "a", "cursor_version": "2.4"}))

    assert (result.exit_code, result.stdout) == (0, "")
    assert "portal connect cursor" in result.stderr


def test_a_worktree_is_told_whose_roles_it_borrows(shell, project, hook, tmp_path, monkeypatch):
    for command in ("init", "commit --allow-empty -m First", "worktree add ../fix"):
        subprocess.run(f"git -c user.name=T -c user.email=t@example.test {command}".split(), check=True)
    monkeypatch.chdir("../fix")

    me = shell("whoami")
    assert (me["address"], me["borrowed_from"]) == (f"{project}/writer", str(tmp_path / "shop"))
    assert f"borrows the roles of {tmp_path / 'shop'}" in hook("start")


def test_a_role_that_contradicts_the_token_is_refused(portal, project, team):
    def whoami(role, status):
        return Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.lead, PORTAL_ROLE=role)("whoami", status=status)

    assert whoami("lead", 0)["role"] == "lead"
    assert f"token of {project}/lead" in whoami("writer", 1)["detail"]


@pytest.mark.parametrize("listening", [False, True])
@pytest.mark.parametrize("name", ["start", "prompt", "stop", "tool"])
def test_a_hook_never_stands_in_the_way_of_an_agent(name, listening):
    with dead_port(listening=listening) as url:
        shell = Shell(PORTAL_URL=url, PORTAL_TOKEN="portal_role_x")
        with shell.start("hook", name) as process:
            # Far less than the client's own timeout, which only the hook's deadline can beat.
            printed, complaint = process.communicate(timeout=20)

    assert (process.returncode, printed) == (0, b"")
    [line] = complaint.decode().splitlines()
    assert url in line
