"""Real work on the board restarts the circuit breaker's count, and going through its motions does not."""

import pytest

from messaging.models import Letter
from tests.cast import ok
from tests.tasks.board import act, create

pytestmark = pytest.mark.slow


@pytest.fixture
def four_hops(owner, manager):
    ok(owner.patch("projects/shop", max_hops=4))


def is_anything_held():
    return Letter.objects.filter(withheld=True).exists()


@pytest.mark.sqlite
def test_a_lead_that_commissions_and_accepts_200_tasks_with_a_question_on_each_is_never_stopped(manager, writer):
    """All in one thread, and neither reads the board's letters, which would restart the count by themselves."""
    answer = manager.send(to="writer")
    for _ in range(200):
        task = create(manager, assignee="writer", review="commissioner")
        act(writer, "claim", task)
        question = writer.send(in_reply_to=answer["id"], type="question")
        answer = manager.send(in_reply_to=question["id"], settle=True)
        act(writer, "complete", task, summary="Done")
        assert (answer["hops"], act(manager, "accept", task)["status"]) == (2, "closed")
    assert not is_anything_held()


def test_nor_is_a_worker_that_reads_the_last_answer_after_claiming_its_next_task(four_hops, manager, writer):
    for _ in range(6):
        act(writer, "claim", create(manager, assignee="writer"))
        writer.claim(type="note")
        writer.send(to="manager", type="question")
        manager.claim(type="question")
        manager.send(to="writer")
    assert not is_anything_held()


def test_nor_is_a_lead_that_consults_another_role_before_accepting_each(four_hops, manager, writer, tester):
    advice = tester.send(to="manager")
    for _ in range(6):
        task = create(manager, assignee="writer", review="commissioner")
        act(writer, "claim", task)
        act(writer, "complete", task, summary="Done")
        advice = tester.send(in_reply_to=manager.send(in_reply_to=advice["id"])["id"])
        act(manager, "accept", task)
    assert not is_anything_held()


@pytest.mark.parametrize("trick", ["claims one task again and again", "gives itself tasks"])
def test_going_through_the_motions_does_not_keep_talk_alive(four_hops, manager, writer, trick):
    task, letter = create(manager), manager.send(to="writer")
    for _ in range(3):
        task = create(writer) if trick == "gives itself tasks" else task
        act(writer, "claim", task)
        act(writer, "release", task)
        letter = writer.send(in_reply_to=letter["id"])
        if letter["status"] == "held":
            break
        letter = manager.send(in_reply_to=letter["id"])
        if letter["status"] == "held":
            break
    assert (letter["status"], letter["hops"]) == ("held", 5)
