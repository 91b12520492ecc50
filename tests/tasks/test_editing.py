from messaging.models import Letter
from tests.cast import ok, refused
from tests.tasks.board import act, attempt_to, create, edit, events, hand_in, last_letter, read, take


def test_a_holder_is_told_of_an_edit_and_keeps_the_task(manager, writer):
    task = act(writer, "claim", create(manager))

    edited = ok(edit(manager, task, done_when="Tests pass", priority=0, notify=["human"]))

    assert (edited["holder"], edited["revision"], edited["notify"]) == ("shop/writer", 2, ["human"])
    assert "Changed: done_when, notify, priority." in last_letter(writer)["body"]


def test_search_follows_an_edit(manager):
    task = create(manager, title="Paint the fence", slug="job")
    ok(edit(manager, task, title="Mend the gate"))
    assert (len(manager.list("tasks", q="gate")), manager.list("tasks", q="paint mend")) == (1, [])


def test_an_edit_that_changes_nothing_leaves_no_trace(manager, writer):
    task = act(writer, "claim", create(manager, notify=["writer"]))
    same = {name: task[name] for name in ("title", "assignee", "notify", "depends_on", "attachments", "deadline")}

    assert ok(edit(manager, task, **same)) == task
    assert not Letter.objects.exists()


def test_giving_a_held_task_to_another_role_takes_it_back(manager, writer, tester):
    task = act(writer, "claim", create(manager))

    assert ok(edit(manager, task, assignee="tester"))["status"] == "open"

    assert "You no longer hold it." in last_letter(writer)["body"]
    refused(attempt_to(writer, "complete", task, summary="Done", attempt=1), 403, "not_holder")
    assert (events(tester, task), take(tester)["id"]) == (["ready"], task["id"])


def test_a_held_task_that_gains_an_unmet_dependency_waits(manager, writer):
    first, task = create(manager), act(writer, "claim", create(manager))
    edited = ok(edit(manager, task, depends_on=[first["id"]]))
    assert (edited["status"], edited["ready"]) == ("open", False)


def test_no_edit_takes_submitted_work_from_its_reviewer(manager, writer):
    task = hand_in(writer, create(manager, review="human"))
    for change in ({"assignee": "manager"}, {"escalation": True}, {"depends_on": [create(manager)["id"]]}):
        refused(edit(manager, task, **change), 409, "wrong_status")
    assert read(manager, task) == task


def test_a_refused_edit_changes_no_part(manager, writer):
    other, task = create(manager), create(manager)
    refused(edit(manager, task, notify=["writer"], depends_on=[other["id"]], title=""), 400, "invalid")
    assert read(manager, task) == task


def test_an_archived_roles_tasks_are_blocked_for_their_commissioners(owner, manager, writer, editor):
    assigned, held = create(editor, assignee="shop/writer"), act(writer, "claim", create(manager))
    handed_in = hand_in(writer, create(manager, review="commissioner"))

    ok(owner.patch("projects/shop/roles/writer", archived=True))

    assert [read(manager, task)["status"] for task in (assigned, held, handed_in)] == [
        "blocked",
        "blocked",
        "submitted",
    ]
    assert "shop/writer, was archived" in last_letter(editor)["body"]
    assert act(manager, "unblock", held)["ready"]
    refused(attempt_to(editor, "unblock", assigned), 409, "archived")
    ok(edit(editor, assigned, assignee="manager"))
    assert act(editor, "unblock", assigned)["ready"]
    assert act(manager, "return", handed_in, feedback="Again")["status"] == "blocked"


def test_an_archived_projects_tasks_are_blocked_too(owner, manager, editor):
    task = create(editor, project="shop")
    ok(owner.patch("projects/shop", archived=True))
    assert (read(editor, task)["status"], events(editor, task)) == ("blocked", ["blocked"])


def test_people_stand_in_for_an_archived_commissioner(owner, writer, tester):
    reviewed = hand_in(writer, create(tester, review="commissioner"))
    stuck = act(writer, "claim", create(tester))
    ok(owner.patch("projects/shop/roles/tester", archived=True))

    act(writer, "block", stuck, blocker="No key")

    assert (read(owner, reviewed)["reviewer"], events(owner, stuck)) == ("human", ["blocked"])
