import pytest

from portal import limits
from tasks.jobs import recover_stale_tasks
from tasks.models import Task
from tests.cast import ok
from tests.tasks.board import act, attempt_to, create, edit, events, hand_in, let_expire, read, take


@pytest.fixture
def feature(manager, owner):
    """A person's task, which the lead holds."""
    return act(manager, "claim", create(owner, assignee="shop/manager", review="none"), lease_seconds=60)


def plan(caller, parent, *steps):
    return caller.post("tasks/plan", parent=parent["id"], tasks=[{"title": "Step", **step} for step in steps])


def test_a_plan_is_answered_in_its_own_order_and_may_name_later_steps(feature, manager, writer):
    other = create(manager, assignee="manager")
    steps = [{"key": "docs", "depends_on": ["api", other["ref"]]}, {"key": "api", "title": "API", "assignee": "writer"}]
    docs, api = ok(plan(manager, feature, *steps), 201)["results"]

    assert (docs["depends_on"], docs["parent"], docs["ready"]) == ([other["id"], api["id"]], feature["id"], False)
    assert take(writer)["title"] == "API"
    shown = read(manager, feature)
    assert {step["id"]: step["status"] for step in shown["subtasks"]} == {api["id"]: "in_progress", docs["id"]: "open"}
    assert shown["holder"] == "shop/manager"
    assert {step["id"] for step in manager.list("tasks", parent=feature["ref"])} == {api["id"], docs["id"]}


@pytest.mark.parametrize(
    ("steps", "status", "named"),
    [
        ([{"key": "a", "depends_on": ["b"]}, {"key": "b", "depends_on": ["a"]}], 409, "a → b → a"),
        ([{}, {"key": "b", "depends_on": ["b"]}], 409, "Step 2 (b)"),
        ([{}, {"key": "b", "depends_on": ["nope"]}], 400, "Step 2 (b): depends_on: No step has the key `nope`"),
        ([{"key": f"k{n}"} for n in range(1, 102)], 400, "Step 101 (k101)"),
        ([{"key": "a"}, {"key": "a"}], 400, "Step 2 (a): key: Step 1"),
        ([{"key": "1"}, {"depends_on": [1]}], 400, "could be a key or a task"),
        ([{}, {"key": "b", "priority": 9}], 400, "Step 2 (b): priority"),
        ([{}, {"titel": "x"}], 400, "Step 2 (Step): titel"),
        ([{}, {"key": "b", "assignee": "nobody"}], 400, "Step 2 (b)"),
        ([], 400, "at least one"),
    ],
)
def test_a_bad_plan_is_refused_with_its_step_named_and_makes_nothing(feature, manager, steps, status, named):
    assert named in ok(plan(manager, feature, *steps), status)["detail"]
    assert Task.objects.count() == 1


def test_a_task_is_completed_only_after_its_steps_and_its_lease_waits_for_them(feature, manager, writer, clock):
    first, second = ok(plan(manager, feature, {}, {}), 201)["results"]
    hand_in(writer, first)
    clock.shift(3600)
    recover_stale_tasks()
    refusal = ok(attempt_to(manager, "complete", feature, summary="Done"), 409)
    assert (refusal["code"], refusal["subtasks"]) == ("open_subtasks", [second["id"]])
    assert manager.read("me/signals", claims="true")["open_claims"] == []
    assert "steps_ended" not in events(manager, feature)

    act(manager, "cancel", second)
    recover_stale_tasks()
    assert events(manager, feature).count("steps_ended") == 1
    assert read(manager, feature)["holder"] == "shop/manager"
    assert act(manager, "complete", feature, summary="Done")["status"] == "closed"


def test_a_late_result_waits_for_the_steps_too(manager, writer, clock):
    task = let_expire(writer, create(manager), clock)
    create(manager, parent=task["id"])
    assert ok(attempt_to(writer, "complete", task, summary="Done"), 409)["code"] == "open_subtasks"


def test_work_that_is_handed_in_or_finished_takes_no_steps(manager, writer):
    for review in ("commissioner", "none"):
        task = hand_in(writer, create(manager, review=review))
        assert ok(plan(manager, task, {}), 409)["code"] == "wrong_status"


def test_a_waiting_task_leaves_room_for_its_steps(feature, owner, manager, writer, tester):
    ok(owner.patch("projects/shop", max_active_tasks=1))
    first, _second = ok(plan(manager, feature, {}, {}), 201)["results"]
    assert (take(writer)["id"], take(tester)) == (first["id"], None)


def test_a_plan_is_five_deep(manager):
    task = create(manager)
    for _ in range(4):
        task = create(manager, parent=task["id"])
    assert "at most 5" in ok(plan(manager, task, {}), 400)["detail"]


def test_cancelling_reaches_every_unfinished_step_and_blocks_only_outsiders(feature, owner, manager, writer):
    done, held, later = ok(plan(manager, feature, {}, {"key": "b"}, {"depends_on": ["b"]}), 201)["results"]
    hand_in(writer, done)
    act(writer, "claim", held)
    deep = create(writer, parent=held["id"])
    outside = create(manager, depends_on=[deep["id"], later["id"]])
    act(owner, "cancel", feature)

    statuses = [read(owner, task)["status"] for task in (done, held, later, deep, outside)]
    assert statuses == ["closed", "cancelled", "cancelled", "cancelled", "blocked"]
    assert (events(writer, held), events(manager, later)) == (["cancelled"], ["cancelled"])
    assert events(manager, outside) == ["blocked"]


def test_a_step_cannot_wait_on_a_task_above_it_even_by_way_of_another(manager):
    top = create(manager)
    step = create(manager, parent=top["id"])
    after = create(manager, depends_on=[top["id"]])
    for needed in (step, top, after):
        assert ok(plan(manager, step, {"depends_on": [needed["id"]]}), 409)["code"] == "dependency_cycle"
    assert ok(edit(manager, step, depends_on=[after["id"]]), 409)["code"] == "dependency_cycle"


def test_steps_at_any_depth_wait_for_the_approval_of_their_plan(manager, writer, owner):
    top = create(manager, escalation=True, assignee="manager")
    step = create(manager, parent=top["id"], assignee="manager")
    deep = create(manager, parent=step["id"], assignee="writer")
    assert (take(writer), writer.list("tasks", ready="true")) == (None, [])
    assert ok(attempt_to(writer, "claim", deep), 409)["code"] == "not_ready"

    act(owner, "approve", top)
    assert events(writer, deep) == ["created", "ready"]
    ok(edit(manager, step, escalation=True))
    assert take(writer) is None
    ok(edit(owner, step, escalation=False))
    assert take(writer)["id"] == deep["id"]


def test_a_persons_step_is_in_its_parents_project(feature, owner, writer):
    steps = ok(plan(owner, feature, {}, {"assignee": "writer"}), 201)["results"]
    assert [(step["project"], step["assignee"]) for step in steps] == [("shop", None), ("shop", "shop/writer")]


@pytest.mark.usefixtures("editor")
def test_across_projects_a_link_shows_a_role_a_card_and_a_person_nothing(feature, manager, writer, owner, outsider):
    step = create(manager, parent=feature["id"], project="blog", title="Secret")
    assert read(manager, feature)["subtasks"][0]["title"] == "Secret"
    assert "title" not in read(writer, feature)["subtasks"][0]
    assert "title" not in writer.list("tasks", parent=feature["id"])[0]
    assert read(outsider, step)["parent"] is None
    assert outsider.list("tasks", parent=feature["id"]) == []

    theirs = create(outsider, project="blog", parent=step["id"])
    assert theirs["id"] not in [one["id"] for one in read(owner, step)["subtasks"]]
    assert writer.list("tasks", parent=step["id"]) == []


def test_members_of_a_hub_team_learn_nothing_of_each_others_part_in_a_plan(hub, writer, tester):
    task = act(writer, "claim", create(hub, assignee="writer"))
    step = create(hub, parent=task["id"], assignee="tester")

    assert (read(writer, task)["subtasks"], read(tester, step)["parent"]) == ([], None)
    assert writer.list("tasks", parent=task["id"]) == tester.list("tasks", parent=task["id"]) == []
    refusal = ok(attempt_to(writer, "complete", task, summary="Done"), 409)
    assert (refusal["subtasks"], step["ref"] in refusal["detail"]) == ([], False)
    act(tester, "claim", step)
    act(hub, "cancel", task, reason="The writer is slow")
    [letter] = [one for one in tester.claim(limit=10) if "cancelled" in one["subject"]]
    assert task["ref"] not in letter["body"]
    assert "slow" not in letter["body"]


def test_a_task_takes_only_so_many_steps_however_they_come(feature, manager, monkeypatch):
    monkeypatch.setattr(limits, "STEPS_OF_A_TASK", 3)
    first, _second = ok(plan(manager, feature, {}, {}), 201)["results"]

    assert ok(plan(manager, feature, {}, {"key": "last"}), 400)["key"] == "last"
    create(manager, parent=feature["id"])
    assert "at most 3 steps" in ok(manager.post("tasks", title="More", parent=feature["id"]), 400)["detail"]
    create(manager, parent=first["id"])
    assert len(read(manager, feature)["subtasks"]) == 3


def test_a_step_that_names_a_parent_is_told_where_that_goes(feature, manager):
    assert "beside `tasks`" in ok(plan(manager, feature, {"parent": feature["id"]}), 400)["detail"]
