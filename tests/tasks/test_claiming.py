import pytest
from django.db import connection

from portal.models import Role
from tasks.selectors.tasks import ready_queues
from tasks.services.recovery import announce_overdue_tasks, recover_stale_tasks
from tests.cast import ok, refused
from tests.tasks.board import act, attempt_to, create, edit, events, hand_in, last_letter, let_expire, read, take


def test_the_next_task_is_by_priority_then_age_among_ones_own_and_anyones(manager, writer, tester, editor):
    create(manager, assignee="tester", priority=0)
    create(editor, priority=0)
    old, own, new = create(manager), create(manager, assignee="writer"), create(manager)
    urgent = create(manager, assignee="writer", priority=1)

    assert [take(writer)["id"] for _ in range(4)] == [task["id"] for task in (urgent, old, own, new)]
    assert take(writer) is None


def test_nobody_is_told_of_their_own_claim(manager, writer):
    task = create(manager, assignee="manager")
    claimed = take(manager)

    assert (claimed["status"], claimed["holder"], claimed["attempt"]) == ("in_progress", "shop/manager", 1)
    act(manager, "extend", task)
    act(manager, "release", task)
    hand_in(manager, task)
    assert manager.list("letters") == []


def test_a_held_task_names_its_holder_even_to_that_role(manager, writer):
    task = act(writer, "claim", create(manager))
    for caller in (manager, writer):
        assert refused(attempt_to(caller, "claim", task), 409, "already_claimed")["holder"] == "shop/writer"


def test_a_released_task_is_offered_again_and_never_parks(manager, writer):
    task = create(manager)
    for _ in range(4):
        act(writer, "claim", task)
        assert act(writer, "release", task) == act(writer, "release", task)

    assert (read(manager, task)["ready"], events(manager, task)) == (True, ["ready"] * 4)
    refused(attempt_to(writer, "complete", task, summary="Done"), 403, "not_holder")


def test_a_paused_project_gives_out_nothing(owner, manager):
    task = create(manager)
    ok(owner.patch("projects/shop", paused=True))

    assert take(manager) is None
    refused(attempt_to(manager, "claim", task), 409, "paused")
    ok(owner.patch("projects/shop", paused=False))
    assert take(manager)["id"] == task["id"]


def test_a_project_holds_no_more_than_its_limit(owner, manager, writer):
    ok(owner.patch("projects/shop", max_active_tasks=1))
    first, second = create(manager, review="human"), create(manager)
    take(writer)

    assert take(manager) is None
    refused(attempt_to(manager, "claim", second), 409, "at_capacity")
    act(writer, "complete", first, summary="Done")
    assert take(manager)["id"] == second["id"]


def test_an_empty_claim_is_not_replayed(manager):
    assert manager.request("POST", "tasks/claim", {}, key="k").json() == {"results": []}
    create(manager)
    assert len(manager.request("POST", "tasks/claim", {}, key="k").json()["results"]) == 1


def test_a_dead_agents_task_reopens_and_its_late_result_is_refused_once_another_has_it(manager, writer, tester, clock):
    task = let_expire(writer, create(manager), clock)
    recover_stale_tasks()

    assert (events(manager, task), events(writer, task)) == (["expired"], ["expired"])
    assert take(tester)["attempt"] == 2
    refused(attempt_to(writer, "complete", task, summary="Late", attempt=1), 409, "stale_claim")
    refused(attempt_to(writer, "complete", task, summary="Late"), 403, "not_holder")
    assert act(tester, "complete", task, summary="Done", attempt=2)["status"] == "closed"


def test_two_processes_of_one_role_are_told_apart_by_attempt(manager, writer, clock):
    task = let_expire(writer, create(manager), clock)
    take(writer)

    refused(attempt_to(writer, "complete", task, summary="Late", attempt=1), 409, "stale_claim")
    refused(attempt_to(writer, "complete", task, summary="Late"), 409, "attempt_required")


def test_a_late_result_is_taken_while_nobody_else_has_started(manager, writer, clock):
    task = let_expire(writer, create(manager), clock)

    refused(attempt_to(writer, "extend", task), 409, "not_claimed")
    assert act(writer, "complete", task, summary="Late", attempt=1)["status"] == "closed"


@pytest.mark.parametrize("change", [{"assignee": "manager"}, {"escalation": True}])
def test_a_late_result_is_refused_once_the_task_is_no_longer_that_roles_to_do(manager, writer, clock, change):
    task = let_expire(writer, create(manager), clock)
    ok(edit(manager, task, **change))
    assert attempt_to(writer, "complete", task, summary="Late", attempt=1).status_code in (403, 409)


def test_extending_renews_the_lease_for_as_long_as_before(manager, writer, clock):
    task = act(writer, "claim", create(manager), lease_seconds=60)
    clock.shift(50)
    act(writer, "extend", task)

    clock.shift(59)
    assert recover_stale_tasks() == 0
    clock.shift(1)
    assert recover_stale_tasks() == 1


def test_a_task_that_kills_every_agent_is_parked_for_a_person(owner, manager, writer, clock):
    task = create(manager)
    for _ in range(3):
        let_expire(writer, task, clock)

    assert (read(manager, task)["status"], read(manager, task)["parked"], take(writer)) == ("blocked", True, None)
    assert events(manager, task) == ["expired", "expired", "blocked"]
    refused(attempt_to(manager, "unblock", task), 403, "person_required")
    act(owner, "unblock", task, note="I split the input file.")
    assert "I split the input file." in last_letter(writer)["body"]
    let_expire(writer, task, clock)
    assert read(manager, task)["status"] == "open"


@pytest.mark.parametrize("asker", ["writer", "manager"])
def test_the_lease_holds_while_a_question_is_pending_and_then_starts_afresh(request, owner, writer, clock, asker):
    ok(owner.patch("projects/shop", human_contact="any"))
    task = act(writer, "claim", create(writer), lease_seconds=60)
    question = request.getfixturevalue(asker).ask(task=task["ref"])

    clock.shift(3600)
    assert recover_stale_tasks() == 0
    owner.decide(question, "reject")
    clock.shift(59)
    assert recover_stale_tasks() == 0
    clock.shift(1)
    assert recover_stale_tasks() == 1


def test_a_bystanders_question_neither_holds_nor_renews_a_lease(owner, writer, tester, editor, clock):
    ok(owner.patch("projects/shop", human_contact="any"))
    task = act(writer, "claim", create(editor, project="shop"), lease_seconds=60)
    editor.ask(task=task["id"])
    question = tester.ask(task=task["id"])

    clock.shift(61)
    owner.decide(question, "approve")
    assert recover_stale_tasks() == 1


def test_a_missed_deadline_is_announced_once_and_again_only_for_a_new_one(manager, writer, clock):
    task = act(writer, "claim", create(manager, deadline="2020-01-01T00:00:00Z"))
    hand_in(writer, create(manager, deadline="2020-01-01T00:00:00Z"))
    create(manager, deadline="2999-01-01T00:00:00Z")

    assert [announce_overdue_tasks(), announce_overdue_tasks()] == [1, 0]
    assert (events(manager, task), events(writer, task)) == (["overdue"], ["overdue"])
    assert [one["id"] for one in manager.list("tasks", overdue="true")] == [task["id"]]
    ok(edit(manager, task, deadline="2021-01-01T00:00:00Z"))
    assert announce_overdue_tasks() == 1


@pytest.mark.sqlite  # PostgreSQL plans a small table differently.
def test_the_next_task_is_the_start_of_an_index_range_that_holds_only_ready_tasks(writer):
    *swept, just_due = ready_queues(Role.objects.get(name="writer"))
    fixed = "task_queue (project_id=? AND status=? AND waiting_on=? AND plan_unapproved=? AND postponed_until"
    assert f"{fixed}<?)" in just_due[:1].explain()
    for queue in swept:
        plan = queue[:1].explain()
        assert f"{fixed}=? AND assignee_id=?)" in plan
        assert "TEMP B-TREE" not in plan


@pytest.mark.postgresql
def test_postgresql_too_can_read_the_next_task_off_that_index_without_sorting(writer):
    connection.cursor().execute("SET LOCAL enable_sort = off; SET LOCAL enable_incremental_sort = off")
    _own, anyones, _just_due = ready_queues(Role.objects.get(name="writer"))
    plan = anyones[:1].explain()
    assert "task_queue" in plan
    assert "Sort" not in plan
