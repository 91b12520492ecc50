import pytest

from tasks.jobs import fire_due_schedules
from tasks.models import Schedule
from tests.admin.desk import Desk, url
from tests.cast import ok

NEW = {"title": "Report", "assignee": "shop/writer", "cron": "0 9 * * MON-FRI", "review": "human", "priority": 2}


def test_a_person_makes_changes_pauses_and_deletes_a_schedule(owner, writer):
    desk = Desk(owner)
    assert "is not an hour" in desk.post("tasks_schedule_new", **NEW | {"cron": "0 25 * * *"}).text
    page = desk.post("tasks_schedule_new", **NEW).text
    [made] = owner.list("schedules")
    assert ("At 09:00 on Monday through Friday" in page, page.count("09:00 UTC <span")) == (True, 3)
    assert url("tasks_schedule_change", made["id"]) in desk.read(
        "portal_project_change", Schedule.objects.get().project_id
    )

    desk.post(
        "tasks_schedule_edit",
        made["id"],
        **NEW | {"cron": "30 7 * * *", "assignee": ""},
        **{"initial-assignee": "shop/writer"},
    )
    desk.post("tasks_schedule_pause", made["id"])
    [now] = owner.list("schedules")
    assert (now["cron"], now["paused"], now["task"].get("assignee")) == ("30 7 * * *", True, None)

    desk.post("tasks_schedule_remove", made["id"])
    assert owner.list("schedules") == []


def test_one_that_cannot_be_made_needs_a_person_until_it_is_paused(owner, writer, clock):
    desk = Desk(owner)
    desk.post("tasks_schedule_new", **NEW)
    ok(owner.patch("projects/shop/roles/writer", archived=True))
    clock.shift(4 * 24 * 3600)
    fire_due_schedules()
    assert "The task could not be made" in desk.read("index")

    pk = Schedule.objects.get().pk
    desk.post("tasks_schedule_pause", pk)
    assert "The task could not be made" not in desk.read("index")
    assert "archived" in desk.post("tasks_schedule_resume", pk).text
    assert Schedule.objects.get().paused


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("5 * * * *", "Every hour, at minute 5"),
        ("0 9,17 * * *", "At 09:00, 17:00 every day"),
        ("0 9 * * 0,6,7", "At 09:00 on Saturday, Sunday"),
        ("0 9 15 * *", "At 09:00 on day 15 of every month"),
        ("0 9 * * 5L", "At 09:00 on the last Friday of the month"),
    ],
)
def test_it_is_said_in_words(owner, manager, cron, words):
    assert ok(owner.post("schedules", project="shop", cron=cron, task={"title": "A"}), 201)["in_words"] == words
