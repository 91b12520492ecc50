import pytest
from django.utils import timezone

from tests.admin.desk import Desk
from tests.cast import ok, refused
from tests.tasks.board import create, edit, read

NEW = {"title": "Ship", "assignee": "shop/writer", "review": "human", "priority": 2}


def test_a_deadline_of_today_is_not_overdue_until_the_day_ends(manager, clock):
    task = create(manager, deadline=timezone.now().date().isoformat())
    assert manager.list("tasks", overdue=True) == []
    clock.shift(24 * 3600)
    assert [one["id"] for one in manager.list("tasks", overdue=True)] == [task["id"]]


@pytest.mark.parametrize(
    ("zone", "day", "start", "end"),
    [
        ("America/Los_Angeles", "2030-03-10", "2030-03-10T08:00:00Z", "2030-03-11T06:59:59Z"),
        ("Asia/Tokyo", "20300601", "2030-05-31T15:00:00Z", "2030-06-01T14:59:59Z"),
        # The clocks go back at midnight, so this day has 23:59 twice.
        ("America/Santiago", "2030-04-06", "2030-04-06T03:00:00Z", "2030-04-07T03:59:59Z"),
    ],
)
def test_a_date_is_a_day_in_the_zone_of_the_tasks_project(owner, manager, editor, zone, day, start, end):
    ok(owner.patch("projects/shop", timezone=zone))
    times = {"not_before": day, "deadline": day}

    made = create(editor, project="shop", **times)
    edited = ok(edit(manager, create(manager), **times))
    [planned] = ok(manager.post("tasks/plan", tasks=[{"key": "a", "title": "A", **times}]), 201)["results"]

    assert {(one["not_before"], one["deadline"]) for one in (made, edited, planned)} == {(start, end)}


def test_a_time_with_no_offset_stays_utc(owner, manager):
    ok(owner.patch("projects/shop", timezone="Asia/Tokyo"))
    assert create(manager, deadline="2030-06-01T00:00")["deadline"] == "2030-06-01T00:00:00Z"


@pytest.mark.parametrize("day", ["2030-02-30", "9999-12-31", "tomorrow"])
def test_a_bad_date_is_refused(manager, day):
    assert "deadline" in refused(manager.post("tasks", title="A", deadline=day), 400, "invalid")["fields"]


def test_a_person_adds_a_step_with_a_reviewer_and_a_start(owner, manager, writer, tester):
    parent, desk = create(manager), Desk(owner)
    step = NEW | {"reviewer": "shop/tester", "not_before": "2040-01-01T09:00+01:00"}
    assert "Choose a peer review" in desk.post("tasks_task_new_step", parent["id"], **step).text

    desk.post("tasks_task_new_step", parent["id"], **step | {"review": "peer"})

    [made] = owner.list("tasks", parent=parent["id"])
    assert (made["reviewer"], made["not_before"], made["ready"]) == ("shop/tester", "2040-01-01T08:00:00Z", False)

    desk.post("tasks_task_edit", made["id"], **step, revision=1, **{"initial-reviewer": "shop/tester"})
    assert (read(owner, made)["review"], read(owner, made)["reviewer"]) == ("human", None)


def test_a_past_deadline_is_taken_with_a_warning(owner, writer):
    desk = Desk(owner)
    assert "in the past, so" in desk.post("tasks_task_new", **NEW, deadline="2020-01-01T09:00").text
    assert "in the past, so" not in desk.post("tasks_task_new", **NEW, deadline="2040-01-01T09:00").text
    assert len(owner.list("tasks")) == 2
