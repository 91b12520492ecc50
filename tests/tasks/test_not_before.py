from datetime import timedelta

from django.utils import timezone

from tasks.jobs import offer_postponed_tasks
from tests.cast import ok
from tests.tasks.board import act, attempt_to, create, edit, events, read, take


def in_an_hour():
    return (timezone.now() + timedelta(hours=1)).isoformat()


def test_a_task_is_ready_at_its_time_and_in_its_turn_even_before_beat_looks(manager, writer, clock):
    task = create(manager, assignee="writer", not_before=in_an_hour(), priority=0)
    assert (task["ready"], take(writer), writer.list("tasks", ready="true")) == (False, None, [])
    assert ok(attempt_to(writer, "claim", task), 409)["not_before"] == task["not_before"]

    plain = create(manager)
    clock.shift(3601)
    assert writer.read("me/work")["tasks"] == [task["ref"], plain["ref"]]
    assert len(writer.list("tasks", ready="true")) == 2
    assert take(writer)["id"] == task["id"]


def test_its_taker_is_told_once_when_the_time_comes(manager, writer, clock):
    task = create(manager, assignee="writer", not_before=in_an_hour())
    offer_postponed_tasks()
    assert events(writer, task) == ["created"]
    clock.shift(3601)
    offer_postponed_tasks()
    offer_postponed_tasks()
    assert events(writer, task) == ["created", "ready"]
    assert take(writer)["not_before"] == task["not_before"]


def test_postponing_takes_a_task_back_and_clearing_the_time_offers_it_again(manager, writer):
    task = act(writer, "claim", create(manager))
    ok(edit(manager, task, not_before=in_an_hour()))
    assert (read(manager, task)["status"], take(writer)) == ("open", None)
    ok(edit(manager, task, not_before=None))
    assert take(writer)["id"] == task["id"]
