import pytest

from tasks.models import Task
from tests.cast import refused
from tests.runs.desk import start, why_not
from tests.tasks.board import act, create, read


def statuses(role):
    return [letter["status"] for letter in reversed(role.list("letters"))]


def expiries(task):
    return Task.objects.get(pk=task["id"]).expiries


def test_after_a_clean_turn_only_the_letters_that_it_was_given_are_done(manager, writer):
    manager.send(to="writer")
    run = start(writer)
    manager.send(to="writer")
    run.agent.claim()

    assert run.end()["status"] == "finished"
    assert statuses(writer) == ["done", "unread"]
    assert "run that has ended" in refused(run.agent.get("me"), 401, "unauthenticated")["detail"]


def test_a_task_with_no_report_gets_a_reminder_and_then_counts_an_expiry(manager, writer):
    task = create(manager, assignee="writer")
    run = start(writer)

    assert task["ref"] in run.beat(turn_ended=True)["reminder"]
    run.end()
    assert (read(writer, task)["status"], expiries(task)) == ("open", 1)

    run = start(writer)
    act(run.agent, "complete", task, summary="Done", attempt=2)
    assert run.beat(turn_ended=True)["reminder"] is None


@pytest.mark.parametrize(
    ("outcome", "status", "counted"),
    [("failed", "failed", 1), ("not_started", "failed", 0), ("limited", "failed", 0), ("interrupted", "stopped", 0)],
)
def test_any_other_end_gives_all_the_work_back(manager, writer, outcome, status, counted):
    task = create(manager, assignee="writer")

    assert start(writer).end(outcome)["status"] == status
    assert (read(writer, task)["status"], expiries(task), statuses(writer)[0]) == ("open", counted, "unread")


def test_a_role_rests_longer_after_each_failure_and_the_third_pauses_it(clock, owner, manager, writer):
    manager.send(to="writer")
    for rest in (5, 15):
        start(writer).end("failed", error="No key")
        clock.shift(rest - 1)
        assert why_not(writer) == "resting"
        clock.shift(1)
    start(writer).end("failed", error="No key")

    claim = writer.do("inbox/claim")
    assert (why_not(writer), claim["pause_reason"]) == ("paused", None)
    assert claim["detail"].startswith("The portal paused")
    owner.patch("projects/shop/roles/writer", paused=False)
    start(writer).end("failed")
    assert not writer.read("me")["paused"]
    owner.patch("projects/shop/roles/writer", paused=True)
    assert writer.do("inbox/claim")["detail"].startswith("A person paused")


def test_three_runs_in_a_row_that_change_nothing_pause_the_role(manager, writer):
    for finishes in (False, False, True, False, False, False):
        assert not writer.read("me")["paused"]
        letter = manager.send(to="writer")
        run = start(writer)
        if finishes:
            run.agent.do(f"letters/{letter['id']}/done")
        run.end()

    assert writer.read("me")["paused"]


def test_a_providers_limit_only_delays(clock, manager, writer):
    task = create(manager, assignee="writer")
    for delay in (60, 120, 240, 480, 960, 1800, 1800):
        start(writer).end("limited")
        clock.shift(delay - 1)
        assert why_not(writer) == "resting"
        clock.shift(1)

    assert (start(writer).task, expiries(task)) == (task["id"], 0)


def test_usage_is_a_total_that_a_repeat_or_a_late_report_does_not_spoil(owner, manager, writer):
    manager.send(to="writer")
    run = start(writer)
    assert (run.read()["tokens"], run.read()["usd"]) == (None, None)
    run.beat(tokens=10)
    owner.do(f"runs/{run.id}/stop")

    for tokens in (30, 30, 20):
        ended = run.end(tokens=tokens, usd=0.1 + 0.2)

    assert (ended["status"], ended["tokens"]) == ("stopped", 30)
    assert run.read()["usd"] == 0.3
