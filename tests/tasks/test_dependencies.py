from itertools import pairwise

from tasks.models import Dependency, Task
from tests.cast import ok, refused
from tests.tasks.board import act, attempt_to, create, edit, events, hand_in, last_letter, read, take


def test_a_task_is_ready_when_the_last_of_its_dependencies_closes(manager, writer, editor):
    first, second = create(manager), create(manager, review="commissioner")
    task = create(manager, project="blog", depends_on=[first["ref"], second["id"], second["ref"]])

    hand_in(writer, first)
    hand_in(writer, second)
    assert take(editor) is None
    assert refused(attempt_to(editor, "claim", task), 409, "not_ready")["waiting_on"] == [second["id"]]
    act(manager, "accept", second)

    assert (events(editor, task), take(editor)["id"]) == (["created", "ready"], task["id"])


def test_a_closed_dependency_holds_nothing_up(manager):
    assert create(manager, depends_on=[hand_in(manager, create(manager))["id"]])["ready"]


def test_removing_a_dependency_makes_the_task_ready(manager, writer):
    task = create(manager, assignee="writer", depends_on=[create(manager)["id"]])
    assert ok(edit(manager, task, depends_on=[]))["ready"]
    assert events(writer, task) == ["created", "ready"]


def test_a_cycle_is_refused_with_its_path(manager):
    c = create(manager)
    b = create(manager, depends_on=[c["id"]])
    a = create(manager, depends_on=[b["id"]])

    answer = refused(edit(manager, c, depends_on=[a["id"]]), 409, "dependency_cycle")

    assert answer["path"] == [task["id"] for task in (c, a, b, c)]
    assert " → ".join(task["ref"] for task in (c, a, b, c)) in answer["detail"]
    assert refused(edit(manager, c, depends_on=[c["id"]]), 409, "dependency_cycle")["path"] == [c["id"]] * 2
    assert ok(edit(manager, a, depends_on=[b["id"], c["id"]]))["depends_on"] == [c["id"], b["id"]]


def test_a_chain_of_a_thousand_is_checked_in_a_few_queries(manager, statements):
    first = Task.objects.get(pk=create(manager)["id"])
    alike = {"project": first.project, "commissioner": first.commissioner, "slug": "link", "waiting_on": 1}
    chain = [first, *Task.objects.bulk_create(Task(**alike) for _ in range(1000))]
    Dependency.objects.bulk_create(Dependency(task=later, needs=earlier) for earlier, later in pairwise(chain))

    with statements() as made:
        answer = refused(manager.patch(f"tasks/{first.pk}", depends_on=[chain[-1].pk]), 409, "dependency_cycle")

    assert answer["path"] == [first.pk, *(task.pk for task in reversed(chain))]
    assert len(answer["detail"]) < 300
    assert len(made) < 12


def test_cancelling_blocks_what_waits_and_unblocking_drops_only_that_dependency(manager, editor):
    doomed, other = create(manager), create(manager)
    task = create(editor, depends_on=[doomed["id"], other["id"]])

    act(manager, "cancel", doomed, reason="The vendor closed")

    assert doomed["ref"] in read(editor, task)["blocked_reason"]
    assert (events(editor, task), "The vendor closed" in last_letter(editor)["body"]) == (["blocked"], False)
    unblocked = act(editor, "unblock", task)
    assert (unblocked["status"], unblocked["depends_on"], unblocked["ready"]) == ("open", [other["id"]], False)
    hand_in(manager, other)
    assert take(editor)["id"] == task["id"]


def test_a_second_cancelled_dependency_is_announced_too(manager, editor):
    doomed = [create(manager), create(manager)]
    task = create(editor, depends_on=[one["id"] for one in doomed])
    for one in doomed:
        act(manager, "cancel", one)

    assert events(editor, task) == ["blocked", "blocked"]
    assert act(editor, "unblock", task)["ready"]


def test_nothing_can_start_to_wait_on_a_cancelled_task(manager):
    cancelled = act(manager, "cancel", create(manager))
    assert (
        "cancelled"
        in refused(manager.post("tasks", title="Fix", depends_on=[cancelled["id"]]), 400, "invalid")["detail"]
    )


def test_a_blocked_task_gives_only_the_reasons_that_an_edit_has_left(manager, writer, owner):
    first, second, other = (create(manager) for _ in range(3))
    task = create(manager, depends_on=[first["id"], second["id"]], assignee="writer")
    ok(owner.patch("projects/shop/roles/writer", archived=True))
    for doomed in (first, second):
        act(manager, "cancel", doomed)

    why = ok(edit(manager, task, depends_on=[second["id"]]))["blocked_reason"]
    assert (first["ref"] in why, second["ref"] in why, "archived" in why) == (False, True, True)
    assert "archived" not in ok(edit(manager, task, assignee=None))["blocked_reason"]
    assert ok(edit(manager, task, depends_on=[other["id"]]))["blocked_reason"].startswith("An edit has removed")
    act(manager, "cancel", other)
    assert read(manager, task)["blocked_reason"].startswith(f"It depends on {other['ref']}")
