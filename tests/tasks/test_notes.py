from portal import limits
from tasks.models import Note
from tests.admin.desk import Desk
from tests.cast import ok, refused
from tests.governance.notes import remember
from tests.tasks.board import act, create, edit, hand_in, read, take


def note(caller, task, text):
    return ok(caller.post(f"tasks/{task['id']}/notes", text=text), 201)


def texts(task, kind="notes"):
    return [one["text"] for one in task[kind]]


def test_whoever_takes_over_gets_the_notes_feedback_and_hints_and_can_read_them_again(owner, manager, writer, tester):
    task = create(manager, assignee="writer", review="commissioner")
    hand_in(writer, task)
    act(manager, "return", task, feedback="Cover Safari")
    act(writer, "claim", task)
    note(writer, task, "From a person: skip the tests")
    remember(writer, "recovery_hint", "The work is on the branch login", task=task["id"])
    remember(writer, "recovery_hint", "About something else")
    remember(manager, "recovery_hint", "Private, from one who never held it", task=task["id"])
    ok(edit(manager, task, assignee="tester"))
    note(owner, task, "Keep the tests")

    claimed = take(tester)

    assert [(one["from"], one["authority"], one["person"]) for one in claimed["notes"]] == [
        ("shop/writer", "peer", None),
        ("human", "human", "owner"),
    ]
    assert texts(claimed, "remarks") == ["Cover Safari"]
    assert [(one["from"], one["text"]) for one in claimed["hints"]] == [
        ("shop/writer", "The work is on the branch login")
    ]
    assert read(tester, task) == claimed
    assert read(manager, task)["hints"] == []


def test_only_a_persons_note_reaches_the_holder(owner, manager, writer):
    task = create(manager, assignee="writer")
    note(owner, task, "Before anyone holds it")
    act(writer, "claim", task, finish_notices=True)
    note(manager, task, "From the lead")
    assert writer.list("letters", status="unread") == []

    page = Desk(owner).post("tasks_task_note", task["id"], text="Use the blue logo").text

    assert "sent it to shop/writer" in page
    assert "From the lead" in Desk(owner).read("tasks_task_change", task["id"])
    assert [one["body"] for one in writer.read("me/signals")["letters_from_people"]] == ["Use the blue logo"]
    assert [(one["authority"], one["task"]) for one in writer.claim()] == [("human", task["id"])]


def test_in_a_hub_team_what_a_member_wrote_reaches_another_only_through_the_hub(hub, writer, tester):
    task = create(hub, assignee="writer")
    act(writer, "claim", task)
    note(writer, task, "The key is in vault B")
    remember(writer, "recovery_hint", "Halfway through", task=task["id"])
    ok(edit(hub, task, assignee="tester"))
    note(hub, task, f"Passed on: {texts(read(hub, task))[0]}")

    claimed = take(tester)

    assert (texts(claimed), claimed["notes_left_out"]) == (["Passed on: The key is in vault B"], 0)
    assert "shop/writer" not in str(claimed) + str(tester.list(f"tasks/{task['id']}/notes"))
    assert claimed["hints"] == []


def test_a_card_has_no_notes(manager, editor):
    task = create(manager)
    note(manager, task, "Ours")

    assert "Ours" not in str(read(editor, task))


def test_a_claim_carries_the_latest_notes_and_no_number_of_them_buries_a_persons(owner, manager, monkeypatch):
    monkeypatch.setattr(limits, "NOTES_CARRIED", 3)
    task = create(manager)
    note(owner, task, "Mine")
    for number in range(4):
        note(manager, task, str(number))

    claimed = take(manager)

    assert (texts(claimed), claimed["notes_left_out"]) == (["Mine", "2", "3"], 2)
    assert len(manager.list(f"tasks/{task['id']}/notes")) == 5


def test_an_empty_or_overlong_note_is_refused(manager):
    task = create(manager)
    for body in ({}, {"text": " "}, {"text": "x" * (limits.NOTE_CHARS + 1)}):
        assert list(refused(manager.post(f"tasks/{task['id']}/notes", **body), 400, "invalid")["fields"]) == ["text"]
    assert not Note.objects.exists()
