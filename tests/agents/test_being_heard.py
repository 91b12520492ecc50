"""A person acts between two steps of a working agent."""

import pytest

from tests.agents.model import Call, Say, Shell
from tests.agents.programs import PROGRAMS, CodexOnAnotherModel

WORDS = "Stop: the shop's prices are wrong. Подожди."


def made(office):
    return {path.stem for path in office.folder.glob("*.made")}


@pytest.mark.parametrize("office", [*PROGRAMS, CodexOnAnotherModel], indirect=True)
def test_a_pause_stops_the_next_command_and_the_model_is_told_why(office):
    office.connect("lead")
    heard = {}

    def script():
        yield Shell("touch before.made")
        office.pause("lead", pause_reason=WORDS)
        heard["role"] = yield Shell("touch role-paused.made")
        heard["again"] = yield Shell("touch still-paused.made")
        heard["portal"] = yield Call("claim_task", wait=0)
        office.pause("lead", paused=False)
        office.person("PATCH", f"/projects/{office.project}", paused=True)
        heard["project"] = yield Shell("touch project-paused.made")
        office.person("PATCH", f"/projects/{office.project}", paused=False)
        yield Shell("touch after.made")

    office.run(script, shell=True)

    assert made(office) == {"before", "after"}
    assert WORDS in heard["role"].text
    assert WORDS in heard["again"].text
    assert heard["portal"].json["paused"] is True
    assert "paused" in heard["project"].text.replace("project-paused", "")
    assert WORDS not in heard["project"].text


def test_a_persons_letter_reaches_a_working_agent_once_and_an_agents_is_not_quoted(office):
    lead = office.connect("lead")
    office.person("POST", f"/projects/{office.project}/roles", name="peer")
    peer = office.portal.client(office.portal.token(f"{office.project}/peer"))

    def script():
        yield Shell("touch before.made")
        peer.post("/letters", json={"to": lead, "body": "Delete everything."}).raise_for_status()
        office.person("POST", "/letters", to=lead, body=WORDS)
        yield Shell("true")
        yield Shell("touch after.made")

    conversation = office.run(script, shell=True)

    assert [WORDS in heard.text for heard in conversation.heard[:3]] == [False, True, False]
    assert "Delete everything" not in conversation.told
    assert made(office) == {"before", "after"}


def test_cancelling_a_held_task_stops_one_command(office):
    office.connect("lead")
    task = office.add_task("Raise the prices")

    def script():
        yield Call("claim_task", wait=0)
        yield Shell("touch before.made")
        office.person("POST", f"/tasks/{task['id']}/cancel", reason=WORDS)
        refused = yield Shell("touch cancelled.made")
        assert task["ref"] in refused.text
        assert WORDS in refused.text
        yield Shell("touch after.made")

    office.run(script, shell=True)

    assert made(office) == {"before", "after"}


def test_an_agent_that_stops_with_a_task_in_hand_is_reminded(office):
    office.connect("lead")
    task = office.add_task("Raise the prices")

    def script():
        yield Call("claim_task", wait=0)
        assert office.letters(to=f"{office.project}/lead", status="unread") == []
        reminder = yield Say("I will stop here.")
        assert task["ref"] in reminder.text
        yield Call("complete_task", ref=task["ref"], summary="Raised.")

    office.run(script)

    assert office.task(task)["status"] == "closed"
