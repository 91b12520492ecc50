import pytest

from tests.agents.model import Call, Say
from tests.agents.overnight import PUSH, Remote, agents_of, play, question, refused_push, runner, runs, until
from tests.agents.programs import ClaudeCode, Codex


def test_a_program_asks_before_a_push_and_pushes_only_when_a_person_allows_it(office):
    office.connect("dev")
    remote, task = Remote(office), office.add_task("Ship it")

    def script():
        assert not [line for line in agents_of(office) if "portal_role_" in line], "Every user can read these."
        yield from refused_push("Wait for the tests.")
        yield from refused_push("Not yet")
        # After a turn Claude Code asks the model things of its own, which must not use up the next step.
        while "It goes on from" not in (yield Say("I will wait.")).text:
            pass
        yield PUSH
        yield Call("create_task", title="Announce it", assignee=f"{office.project}/other")
        yield Say("It is out, and someone will announce it.")

    office.person("POST", f"/projects/{office.project}/roles", name="other")
    play(office, "dev", script)
    with runner(office, "--patience", "5"):
        asked = question(office)
        assert PUSH.command in asked["body"]
        office.person("POST", f"/confirmations/{asked['id']}/decide", decision="reject", feedback="Wait for the tests.")
        until(office, lambda: runs(office, "dev")[0]["status"] != "running")
        assert (runs(office, "dev")[0]["status"], remote.pushes) == ("waiting", 0)

        office.person("POST", f"/confirmations/{question(office)['id']}/decide", decision="approve")
        until(office, lambda: [run for run in runs(office, "dev")[1:] if run["status"] != "running"])

    _, second = runs(office, "dev")
    assert (remote.pushes, remote.has_the_commit) == (1, True)
    # A run waits for a task only if its own token gave that task out: with the saved token it would have finished.
    assert (second["status"], office.task(task)["status"]) == ("waiting", "in_progress")
    assert second["tokens"] == 6, "Three answers of two tokens each."
    assert (second["usd"] is not None) == isinstance(office.program, ClaudeCode)


@pytest.mark.parametrize("office", [ClaudeCode, Codex], indirect=True)
def test_a_rate_limit_is_not_held_against_the_task(office):
    """Not on Gemini CLI, which first tries again for minutes."""
    office.connect("dev")
    task = office.add_task("Ship it")
    office.program.model.is_rate_limited = True

    with runner(office, "--once", CLAUDE_CODE_MAX_RETRIES="0") as process:
        process.wait(150)

    assert [run["outcome"] for run in runs(office, "dev")] == ["limited"]
    assert office.task(task)["status"] == "open"
