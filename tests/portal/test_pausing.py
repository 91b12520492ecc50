import pytest

from tests.cast import ok, refused
from tests.tasks.board import act, attempt_to, create, take

ROLE, PROJECT = "projects/shop/roles/writer", "projects/shop"
either = pytest.mark.parametrize("path", [ROLE, PROJECT])


@pytest.mark.parametrize(("path", "address"), [(ROLE, "shop/writer"), (PROJECT, "shop")])
def test_every_claim_under_a_pause_says_why(owner, manager, writer, path, address):
    manager.send(to="writer")
    task = create(manager)
    ok(owner.patch(path, paused=True, pause_reason="Wrong branch.\nWait for me."))

    named = refused(attempt_to(writer, "claim", task), 409, "paused")
    empty = [writer.do("inbox/claim"), writer.do("tasks/claim")]

    assert [answer["results"] for answer in empty] == [[], []]
    for answer in [named, *empty]:
        assert (answer["paused"], answer["pause_reason"]) == (True, "Wrong branch.\nWait for me.")
        assert f"paused {address}," in answer["detail"]
        assert "Wrong branch. Wait for me." in answer["detail"]
    ok(owner.patch(path, paused=False))
    assert len(writer.claim()) == 1
    assert take(writer)["id"] == task["id"]
    assert writer.do("inbox/claim") == {"results": []}


def test_a_paused_role_stops_nobody_else(owner, manager, writer, tester):
    ok(owner.patch(ROLE, paused=True))
    task = create(manager)

    assert take(writer) is None
    assert take(tester)["id"] == task["id"]
    assert (tester.read("me")["paused"], tester.read(PROJECT)["paused"]) == (False, False)


def test_a_paused_role_can_hand_in_what_it_holds(owner, manager, writer):
    task = act(writer, "claim", create(manager))
    ok(owner.patch(ROLE, paused=True))

    assert act(writer, "complete", task, summary="Done")["status"] == "closed"


@either
def test_the_role_is_told_in_the_persons_words_until_the_resume(owner, writer, path):
    ok(owner.patch(path, paused=True, pause_reason="Wrong branch"))
    briefing = writer.read("briefing")
    for told in (writer.read("me"), briefing["you"], writer.read(path), owner.read(path)):
        assert (told["paused"], told["pause_reason"]) == (True, "Wrong branch")
    assert "A person paused" in briefing["text"]
    assert "Wrong branch" in briefing["text"]

    ok(owner.patch(path, paused=False))
    ok(owner.patch(path, paused=True))

    assert (writer.read("me")["paused"], writer.read("me")["pause_reason"]) == (True, None)


def test_two_pauses_end_one_by_one(owner, writer):
    ok(owner.patch(ROLE, paused=True, pause_reason="Wrong branch"))
    ok(owner.patch(PROJECT, paused=True, pause_reason="Release day"))
    assert writer.read("me")["pause_reason"] == "Wrong branch\nRelease day"

    ok(owner.patch(ROLE, paused=False))

    assert (writer.read("me")["paused"], writer.read("me")["pause_reason"]) == (True, "Release day")


@either
def test_other_projects_see_the_pause_but_not_its_reason(owner, writer, tester, editor, path):
    ok(owner.patch(path, paused=True, pause_reason="Leaked a key"))

    assert editor.read(path)["paused"] is True
    for read in ("projects", PROJECT, path):
        assert "Leaked" not in str(editor.read(read))
        assert "Leaked" in str(tester.read(read))
    assert editor.list("search", q="Leaked") == []


@either
def test_only_a_person_pauses_or_resumes(owner, manager, writer, path):
    refused(manager.patch(path, paused=True), 403, "person_required")
    ok(owner.patch(path, paused=True))
    refused(writer.patch(path, paused=False), 403, "person_required")
    assert writer.read("me")["paused"] is True


@either
@pytest.mark.parametrize("changes", [{"pause_reason": "Why"}, {"paused": True, "pause_reason": "x" * 1001}])
def test_a_reason_without_a_pause_or_too_long_changes_nothing(owner, writer, path, changes):
    assert "pause_reason" in refused(owner.patch(path, **changes), 400, "invalid")["fields"]
    assert writer.read("me")["paused"] is False


def test_a_pause_is_in_the_audit_trail_once(owner, writer):
    for _ in range(2):
        ok(owner.patch(ROLE, paused=True, pause_reason="Wrong branch"))

    [event] = [event for event in owner.list("events") if event["verb"] == "changed"]
    assert (event["ref"], event["detail"]) == ("shop/writer", {"paused": True, "pause_reason": "Wrong branch"})
