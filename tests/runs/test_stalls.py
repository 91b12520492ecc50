"""What must not leave work idle or make it begin again, when news and runs cross."""

import pytest

from tasks.services.recovery import recover_stale_tasks
from tests.runs.desk import start, sweep, why_not
from tests.runs.permissions import at_work, decide, may
from tests.tasks.board import act, create, hand_in, read

pytestmark = pytest.mark.slow


def test_work_that_ends_during_the_leads_turn_resumes_it(owner, manager, writer):
    run = at_work(owner, manager)
    hand_in(writer, create(run.agent, assignee="writer"))

    assert run.beat(turn_ended=True)["reminder"] is None
    assert run.end(session="talk")["status"] == "waiting"
    resumed = start(manager)
    assert (resumed.task, resumed.answer["session"]) == (run.task, "talk")
    assert resumed.end()["status"] == "finished"


def test_an_answer_that_comes_during_the_turn_resumes_it(owner, manager):
    run = at_work(owner, manager)
    owner.decide(run.agent.ask(), "approve", feedback="Go")

    assert run.end()["status"] == "waiting"
    resumed = start(manager)
    assert (resumed.task, "Feedback: Go" in resumed.prompt) == (run.task, True)


def test_an_answered_run_keeps_its_task_through_a_long_pause(clock, owner, manager):
    run = at_work(owner, manager)
    asked = run.agent.ask()
    run.end()
    owner.patch("projects/shop", paused=True)
    owner.decide(asked, "approve")
    for _ in range(6):
        clock.shift(12 * 3600)
        sweep()
        recover_stale_tasks()
    owner.patch("projects/shop", paused=False)

    resumed = start(manager)
    assert (resumed.task, resumed.read()["resumes"]) == (run.task, run.id)


@pytest.mark.parametrize(("action", "report"), [("complete", {"summary": "Done"}), ("block", {"blocker": "No key"})])
def test_a_lead_does_not_wait_for_work_that_waits_for_it(owner, manager, writer, action, report):
    run = at_work(owner, manager)
    part = create(run.agent, assignee="writer", review="commissioner")
    second = create(run.agent, assignee="writer", depends_on=[part["id"]])
    create(run.agent, assignee="writer", depends_on=[second["id"]])
    run.end()
    act(writer, "claim", part)
    act(writer, action, part, **report)
    told = start(manager)

    assert f"{part['ref']} waits for you" in told.beat(turn_ended=True)["reminder"]
    assert told.end()["status"] == "finished"


def test_a_lead_waits_for_work_that_a_person_reviews(owner, manager, writer):
    run = at_work(owner, manager)
    hand_in(writer, create(run.agent, assignee="writer", review="human"))

    assert (run.end()["status"], why_not(manager)) == ("waiting", "idle")


def test_a_run_does_not_wait_for_a_task_that_needs_its_own(owner, manager, writer):
    run = at_work(owner, manager)
    create(run.agent, assignee="writer", depends_on=[run.task])

    assert f"You still hold #{run.task}" in run.beat(turn_ended=True)["reminder"]
    assert run.end()["status"] == "finished"


def test_a_reviewer_with_no_task_is_reminded_of_the_work_that_woke_it(manager, writer):
    task = create(manager, assignee="writer", review="commissioner")
    hand_in(writer, task)
    run = start(manager)

    assert f"{task['ref']} waits for you" in run.beat(turn_ended=True)["reminder"]
    act(run.agent, "accept", task)
    assert run.beat(turn_ended=True)["reminder"] is None


def test_a_providers_limit_costs_a_resumed_run_neither_its_task_nor_its_conversation(clock, owner, writer):
    run = at_work(owner, writer)
    asked = may(run)
    run.end(session="talk")
    decide(owner, asked)
    for session in ("", "talk $0.5"):
        start(writer).end("limited", session=session)
        clock.shift(1800)
        sweep()

    resumed = start(writer)
    assert (resumed.task, resumed.answer["session"]) == (run.task, "talk $0.5")
    assert (read(writer, {"id": run.task})["attempt"], may(resumed)["status"]) == (1, "allowed")


def test_an_approval_outlasts_another_run_that_reads_its_letter(owner, writer):
    run = at_work(owner, writer)
    asked = may(run)
    run.end()
    other = at_work(owner, writer)
    decide(owner, asked)
    [letter] = other.agent.claim()
    other.agent.do(f"letters/{letter['id']}/done")
    other.agent.do(f"tasks/{other.task}/complete", summary="Done")
    other.end()

    resumed = start(writer)
    assert (resumed.task, may(resumed)["status"], may(resumed)["status"]) == (run.task, "allowed", "pending")


def test_news_that_calls_for_nothing_does_not_pause_its_reader(manager, writer):
    for _ in range(4):
        hand_in(writer, create(manager, assignee="writer"))
        start(manager).end()

    assert not manager.read("me")["paused"]
