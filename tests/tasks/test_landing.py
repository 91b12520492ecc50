"""From a change that is handed in to one that has landed. The test plays the runner."""

import pytest

from portal import limits
from portal.models import Event
from tests.admin.desk import Desk
from tests.cast import ok, refused
from tests.runs.desk import let_lease_pass, start, sweep
from tests.tasks.board import act, attempt_to, create, decide, edit, events, hand_in, listen, queued, read, take
from tests.tasks.changes import (
    COMMIT,
    DIFF,
    LANDED,
    OTHER,
    a_change,
    cleared_to_land,
    handed_in,
    land,
    pending,
    start_run,
)

pytestmark = pytest.mark.slow


def due(role, kind="to_land"):
    return [one["id"] for one in role.read("me/changes")[kind]]


def state(task):
    return task["status"], task["landing"]


@pytest.mark.parametrize("way", ["none", "commissioner", "peer", "human", "admin"])
def test_however_it_is_accepted_its_dependent_waits_for_the_landing(way, owner, manager, writer, tester):
    review = {"admin": {"review": "human"}, "peer": {"review": "peer", "reviewer": "tester"}}.get(way, {"review": way})
    task = handed_in(manager, writer, **review)
    dependent = create(manager, depends_on=[task["id"]])
    assert due(writer) == ([task["id"]] if way == "none" else [])

    if way == "admin":
        decide(desk := Desk(owner), desk.read("index"), task, "accept")
    elif way != "none":
        for _repeat in range(2):
            act({"commissioner": manager, "peer": tester, "human": owner}[way], "accept", task)

    assert state(read(owner, task)) == ("submitted", True)
    assert (due(writer), take(tester)) == ([task["id"]], None)
    for _repeat in range(2):
        landed = ok(land(writer, task))
    assert (state(landed), landed["landed_commit"], due(writer)) == (("closed", False), LANDED, [])
    assert events(manager, task).count("closed") == 1
    assert take(tester)["id"] == dependent["id"]


def test_an_approved_confirmation_neither_accepts_nor_lands(owner, manager, writer):
    task = handed_in(manager, writer)

    owner.decide(manager.ask(subject="Accept it?", body="Please", task=task["id"]), "approve")

    assert state(read(owner, task)) == ("submitted", False)
    refused(land(writer, task), 409, "wrong_status")
    assert read(owner, task)["landed_commit"] is None


def test_a_parent_waits_for_its_step_to_land(manager, writer):
    parent = act(manager, "claim", create(manager))
    step = cleared_to_land(manager, writer, parent=parent["id"])
    refused(attempt_to(manager, "complete", parent, summary="Done"), 409, "open_subtasks")

    ok(land(writer, step))

    assert "steps_ended" in events(manager, parent)
    assert act(manager, "complete", parent, summary="Done")["status"] == "closed"


def test_with_nothing_to_land_or_no_merge_accepting_closes(owner, manager, writer, tester):
    empty = handed_in(manager, writer, diff=None)
    plain = hand_in(tester, create(manager, review="human"), change=a_change(tester))

    assert [state(act(owner, "accept", task)) for task in (empty, plain)] == [("closed", False)] * 2


def test_merge_counts_though_the_runner_got_it_after_the_work_was_in(owner, manager, writer):
    task = hand_in(writer, create(manager, review="human"), change=a_change(writer))
    start_run(writer, look=True)

    assert state(act(owner, "accept", task)) == ("submitted", True)


def test_changes_land_in_the_order_of_their_acceptance(owner, manager, writer):
    tasks = [handed_in(manager, writer) for _ in range(2)][::-1]

    for task in tasks:
        act(owner, "accept", task)

    assert due(writer) == [task["id"] for task in tasks]


def test_only_its_own_runner_lands_it_and_only_the_reviewed_commit(owner, manager, writer, tester):
    task = cleared_to_land(manager, writer)
    create(manager, assignee="writer")
    agent = start(writer, merge=True).agent

    refused(land(agent, task), 403, "runner_only")
    for other in (manager, tester):
        refused(land(other, task), 403, "not_holder")
    assert land(owner, task).status_code == 403
    refused(land(writer, task, commit=OTHER), 409, "wrong_commit")
    refused(land(writer, task, attempt=2), 409, "stale_claim")
    refused(land(writer, task, landed_commit=""), 400, "invalid")
    refused(attempt_to(manager, "close", task), 403, "person_required")
    assert state(read(owner, task)) == ("submitted", True)


@pytest.mark.parametrize("outcome", ["conflict", "check_failed", "mismatch"])
def test_a_failure_returns_it_with_the_output_and_it_is_reviewed_again(outcome, owner, manager, writer):
    first = act(owner, "accept", handed_in(manager, writer))

    for _repeat in range(2):
        task = ok(land(writer, first, outcome, output=f"make test\n{'.' * 100_000}\n1 failed"))

    [remark] = task["remarks"]
    assert (task["status"], task["assignee"], events(writer, task)[-1]) == ("open", "shop/writer", "returned")
    assert "make test" in remark["text"]
    assert remark["text"].endswith("1 failed")
    second = hand_in(writer, task, change=a_change(writer, commit=OTHER))
    assert (state(second), due(writer)) == (("submitted", False), [])
    refused(attempt_to(owner, "accept", second, attempt=1), 409, "stale_claim")
    act(owner, "accept", second, attempt=2)
    refused(land(writer, first, "waiting"), 409, "wrong_status")
    ok(land(writer, first, outcome))
    assert state(ok(land(writer, second, commit=OTHER))) == ("closed", False)


def test_a_change_that_keeps_failing_is_parked_for_a_person(owner, manager, writer):
    task = cleared_to_land(manager, writer)
    for _ in range(limits.LANDING_FAILURES - 1):
        task = hand_in(writer, ok(land(writer, task, "conflict")), change=a_change(writer))

    assert ok(land(writer, task, "conflict"))["parked"]

    assert "Its change failed to land 5 times" in Desk(owner).read("index")
    refused(attempt_to(manager, "unblock", task), 403, "person_required")


@pytest.mark.parametrize(("action", "status"), [("cancel", "cancelled"), ("return", "open"), ("close", "closed")])
def test_a_landing_that_was_called_off_too_late_is_put_on_record_once(action, status, owner, manager, writer):
    task = cleared_to_land(manager, writer)
    act(owner, action, task, **({"feedback": "No"} if action == "return" else {}))
    assert due(writer) == []

    for _repeat in range(2):
        refused(land(writer, task), 409, "wrong_status")

    now = read(owner, task)
    assert (now["status"], now["landed_commit"]) == (status, LANDED)
    assert events(manager, task).count("landed_late") == 1


def test_a_landing_that_waits_is_in_needs_you_until_a_person_closes_it(owner, manager, writer):
    task, desk, channel = cleared_to_land(manager, writer), Desk(owner), listen("shop")
    dependent = create(manager, depends_on=[task["id"]])
    assert f"task/{task['id']}/decide" not in desk.read("index")

    for cause in ("a.py is edited", "b.py is edited"):
        ok(land(writer, task, "waiting", output=cause))

    page = desk.read("index")
    assert "b.py is edited" in page
    assert queued(channel).count("landing_waits") == 1
    decide(desk, page, task, "close")
    now = read(owner, task)
    assert (now["status"], now["landed_commit"], read(owner, dependent)["ready"]) == ("closed", None, True)


@pytest.mark.parametrize("cause", ["killed", "archived", "without merge", "never reports"])
def test_a_runner_that_does_not_come_back_is_not_silent(cause, owner, manager, writer, clock):
    task = pending(manager, writer) if cause == "never reports" else cleared_to_land(manager, writer)
    channel = listen("shop")
    sweep()
    assert read(owner, task)["landing_waits_for"] is None

    if cause == "archived":
        ok(owner.patch("projects/shop/roles/writer", archived=True))
    let_lease_pass(clock)
    if cause == "without merge":
        start_run(writer, look=True, merge=False)
    sweep(served_for=1)
    assert queued(channel) == []
    sweep()
    sweep()

    assert queued(channel) == ["landing_waits"]
    desk = Desk(owner)
    page = desk.read("index")
    assert "No runner is there" in page
    decide(desk, page, task, "close")
    assert read(owner, task)["status"] == "closed"


def test_the_item_goes_when_the_runner_is_back_and_comes_again_if_it_does_nothing(owner, manager, writer, clock):
    task, causes = cleared_to_land(manager, writer), []
    for seconds, is_back in [(100, False), (0, True), (3600, True)]:
        clock.shift(seconds)
        if is_back:
            start_run(writer, look=True)
        sweep()
        causes.append((read(owner, task)["landing_waits_for"] or "")[:19])

    assert causes == ["No runner is there ", "", "Its runner has said"]
    assert ok(land(writer, task))["landing_waits_for"] is None


def test_work_without_its_change_waits_for_the_runner_before_any_review(owner, manager, writer):
    task = pending(manager, writer, review="commissioner")
    assert (task["change_pending"], due(writer, "to_report"), events(manager, task)) == (True, [task["id"]], [])
    refused(attempt_to(manager, "accept", task), 409, "change_pending")
    refused(edit(owner, task, review="none"), 409, "wrong_status")

    for _repeat in range(2):
        act(writer, "change", task, attempt=1, change=a_change(writer))

    other = a_change(writer, commit=OTHER)
    refused(attempt_to(writer, "change", task, attempt=1, change=other), 409, "change_reported")
    change = read(manager, task)["reports"][0]["change"]
    assert (change["commit"], events(manager, task)) == (COMMIT, ["submitted"])
    assert manager.get(f"files/{change['diff']}").getvalue() == DIFF
    assert state(act(manager, "accept", task)) == ("submitted", True)


@pytest.mark.parametrize(("merge", "after"), [(True, ("submitted", True)), (False, ("closed", False))])
def test_with_no_review_the_reported_change_lands_or_closes(merge, after, manager, writer):
    task = pending(manager, writer, review="none", merge=merge)

    assert state(act(writer, "change", task, attempt=1, change=a_change(writer))) == after


def test_completing_again_is_harmless_and_never_swaps_the_commit(manager, writer):
    task = handed_in(manager, writer)

    act(writer, "complete", task, summary="Done", change=a_change(writer))
    swapped = attempt_to(writer, "complete", task, summary="Done", change=a_change(writer, commit=OTHER))

    refused(swapped, 409, "wrong_status")
    assert [report["change"]["commit"] for report in read(manager, task)["reports"]] == [COMMIT]
    assert Event.objects.filter(ref=task["ref"], verb="submitted").count() == 1


def test_a_change_that_git_could_misread_or_with_anothers_file_is_refused_whole(manager, writer, editor):
    task = act(writer, "claim", create(manager))
    names = [{field: name} for field in ("branch", "base") for name in ("--force", "a..b", "a b", "x.lock")]

    for bad in [*names, {"commit": "HEAD"}, {"diff": editor.upload(DIFF, "secret")["ref"]}]:
        refused(attempt_to(writer, "complete", task, summary="Done", change=a_change(writer) | bad), 400, "invalid")

    assert read(manager, task)["reports"] == []


def test_a_run_in_one_worktree_claims_no_other_task(manager, writer):
    create(manager, assignee="writer")
    agent, other = start(writer, worktrees=True).agent, create(manager)

    refused(attempt_to(agent, "claim", other), 409, "in_a_worktree")


@pytest.mark.parametrize("way", ["none", "pending", "accepted by an agent", "merge comes late"])
@pytest.mark.parametrize("review", ["human", "commissioner"])
def test_an_agents_step_does_not_land_past_the_person_who_reviews_its_plan(way, review, owner, manager, writer):
    top = act(manager, "claim", create(owner, assignee=manager.address, review=review))
    parent = act(manager, "claim", create(manager, parent=top["id"]))["id"]
    if way == "merge comes late":
        step = hand_in(writer, create(manager, parent=parent, review="commissioner"), change=a_change(writer))
        start_run(writer, look=True)
        act(manager, "accept", step)
    elif way == "pending":
        step = create(manager, parent=parent, assignee=writer.address)
        start_run(writer)
        act(writer, "complete", step, summary="Done")
        act(writer, "change", step, attempt=1, change=a_change(writer))
    else:
        step = handed_in(manager, writer, parent=parent, review="none" if way == "none" else "commissioner")

    assert (due(writer), f"task/{step['id']}/" in Desk(owner).read("index")) == ([], True)
    refused(attempt_to(manager, "accept", step), 403, "person_required")
    act(owner, "accept", step)
    assert due(writer) == [step["id"]]


def test_a_step_with_nothing_to_land_or_of_the_persons_own_making_keeps_its_review(owner, manager, writer):
    parent = act(manager, "claim", create(owner, assignee=manager.address, review="human"))["id"]

    assert cleared_to_land(manager, writer, parent=parent, diff=None)["status"] == "closed"
    assert cleared_to_land(owner, writer, parent=parent)["landing"]


def test_a_change_that_the_runner_cannot_report_is_in_needs_you_at_once(owner, manager, writer):
    task = pending(manager, writer)

    refused(attempt_to(writer, "land", task, attempt=1, outcome="conflict"), 400, "invalid")
    act(writer, "land", task, attempt=1, outcome="waiting", output="It has conflict markers")

    assert "It has conflict markers" in Desk(owner).read("index")
    assert act(writer, "change", task, attempt=1, change=a_change(writer))["landing_waits_for"] is None
    refused(attempt_to(writer, "land", task, attempt=1, outcome="waiting"), 409, "wrong_commit")


def test_a_runner_learns_which_of_the_tasks_that_it_watches_have_ended(manager, writer):
    going, ended = (handed_in(manager, writer)["id"] for _ in range(2))
    act(manager, "cancel", {"id": ended})

    assert writer.read(f"me/changes?watching={going},{ended},999999")["ended"] == [ended, 999999]
    refused(writer.get("me/changes?watching=--all"), 400, "invalid")
