from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from threading import Barrier

import pytest
from django.db import connection

from portal.db.transactions import write_transaction
from portal.models import Project
from tasks.jobs import fire_due_schedules
from tasks.models import Schedule, Task
from tests.cast import ok, refused
from tests.tasks.board import act

pytestmark = pytest.mark.slow


@pytest.fixture
def at(clock, owner, manager, writer):
    """Moves the clock. `shop` is in Berlin, whose clocks change on 31 March and 27 October 2030."""
    ok(owner.patch("projects/shop", timezone="Europe/Berlin"))

    def move(moment):
        clock.move_to(datetime.fromisoformat(f"2030-{moment}Z"))

    move("01-07T00:00")
    return move


def schedule(person, cron="0 9 * * *", **task):
    made = ok(person.post("schedules", project="shop", cron=cron, task={"title": "Report", **task}), 201)
    return f"schedules/{made['id']}"


def beat(person):
    """Returns the tasks that it made, and ends them."""
    fire_due_schedules()
    made = person.list("tasks", status="open")
    for task in made:
        act(person, "cancel", task)
    return made


def fired(at, person, day, hours):
    times = []
    for moment in (f"{day}T{hour:02}:{minute:02}" for hour in hours for minute in (0, 10, 30, 40)):
        at(moment)
        times += [moment[-5:]] * len(beat(person))
    return times


def test_it_makes_its_task_in_the_projects_zone_and_the_persons_name(at, owner, writer):
    path = schedule(owner, assignee="writer", priority=1, deadline="2030-02-01")
    assert owner.read(path)["next_times"] == [f"2030-01-0{day}T08:00:00Z" for day in (7, 8, 9)]
    assert (owner.list("tasks"), writer.list("letters")) == ([], [])

    assert fired(at, owner, "01-07", [7]) == []
    at("01-07T08:00")
    [task] = beat(owner)

    assert (task["title"], task["assignee"], task["priority"]) == ("Report", "shop/writer", 1)
    assert task["deadline"].startswith("2030-02-01T22:59:59")
    assert (Task.objects.get().person, owner.read(path)["last_task"]) == (owner.user, task["id"])


@pytest.mark.parametrize(
    ("day", "cron", "times"),
    [
        ("03-31", "30 2 * * *", ["01:00"]),
        ("03-31", "0 2,3 * * *", ["01:00"]),
        ("10-27", "30 2 * * *", ["00:30"]),
        ("10-27", "0 * * * *", ["01:00", "02:00"]),
    ],
)
def test_it_fires_once_when_the_clocks_change(at, owner, day, cron, times):
    at(f"{day}T00:00")
    schedule(owner, cron)
    assert fired(at, owner, day, range(3)) == times


def test_a_beat_that_is_late_into_the_repeated_hour_fires_once(at, owner):
    at("10-27T00:00")
    schedule(owner, "30 2 * * *")
    assert fired(at, owner, "10-27", [1, 2]) == ["01:00"]


def test_a_week_of_downtime_makes_one(at, owner):
    schedule(owner)
    assert fired(at, owner, "01-14", [12]) == ["12:00"]
    assert fired(at, owner, "01-15", [7, 8]) == ["08:00"]


@pytest.mark.django_db(transaction=True)
def test_racing_beats_make_one(at, owner, monkeypatch):
    path, together = schedule(owner), Barrier(2, timeout=20)

    def once_both_found_it_due(rows, write, size):
        found = list(rows.values_list("pk", flat=True))
        together.wait()
        write_transaction(write)(found)

    def on_its_own_connection():
        try:
            fire_due_schedules()
        finally:
            connection.close()

    monkeypatch.setattr("tasks.services.firing.for_each_batch", once_both_found_it_due)
    at("01-07T08:00")
    with ThreadPoolExecutor() as threads:
        for one in [threads.submit(on_its_own_connection) for _ in range(2)]:
            one.result()

    assert (len(owner.list("tasks")), owner.read(path)["problem"]) == (1, None)


def test_no_other_is_made_while_the_last_is_unfinished(at, owner):
    path = schedule(owner)
    for day in ("07", "08"):
        at(f"01-{day}T08:00")
        fire_due_schedules()
    [task] = owner.list("tasks")
    assert f"{task['ref']} was still unfinished" in owner.read(path)["problem"]

    act(owner, "cancel", task)
    assert fired(at, owner, "01-08", [9]) == []
    assert fired(at, owner, "01-09", [8]) == ["08:00"]
    assert owner.read(path)["problem"] is None


def test_a_new_line_zone_or_title_takes_effect(at, owner):
    path = schedule(owner, assignee="writer")
    changed = ok(owner.patch(path, cron="0 10 * * *", task={"title": "Count"}))
    assert changed["task"] == {"title": "Count", "assignee": "writer"}
    assert fired(at, owner, "01-07", [8, 9]) == ["09:00"]

    ok(owner.patch("projects/shop", timezone="asia/tokyo"))
    assert fired(at, owner, "01-08", [0, 1, 9]) == ["01:00"]


def test_resuming_does_not_fire_for_the_past_and_deleting_ends_it(at, owner):
    path = schedule(owner)
    assert ok(owner.patch(path, paused=True))["next_times"] == []
    assert fired(at, owner, "01-08", [8]) == []
    ok(owner.patch(path, paused=False))
    assert fired(at, owner, "01-08", [9]) == []
    assert fired(at, owner, "01-09", [8]) == ["08:00"]

    ok(owner.request("DELETE", path))
    assert fired(at, owner, "01-10", [8]) == []
    assert len(owner.list("tasks")) == 1


def test_one_that_cannot_be_made_says_why_and_stops_no_other(at, owner):
    broken, _sound = schedule(owner, assignee="writer"), schedule(owner, title="Other")
    ok(owner.patch("projects/shop/roles/writer", archived=True))
    at("01-07T08:00")

    assert [task["title"] for task in beat(owner)] == ["Other"]
    assert "shop/writer" in owner.read(broken)["problem"]

    ok(owner.patch("projects/shop/roles/writer", archived=False))
    assert fired(at, owner, "01-08", [8]) == ["08:00", "08:00"]


@pytest.mark.parametrize("state", ["paused", "archived"])
def test_a_project_that_is_stopped_gets_no_task(at, owner, state):
    path = schedule(owner)
    ok(owner.patch("projects/shop", **{state: True}))
    assert fired(at, owner, "01-07", [8]) == []
    assert state in owner.read(path)["problem"]


@pytest.mark.parametrize("loses", ["is_active", "is_staff", "project"])
def test_it_stops_with_its_person_until_another_resumes_it(at, owner, boss, loses):
    path = schedule(owner)
    if loses == "project":
        ok(boss.patch("projects/shop", owners=[]))
    else:
        setattr(owner.user, loses, False)
        owner.user.save()

    assert fired(at, boss, "01-07", [8]) == []
    assert boss.read(path)["paused"]
    assert "owner is deactivated or no longer owns" in boss.read(path)["problem"]

    ok(boss.patch(path, paused=False))
    assert fired(at, boss, "01-08", [8]) == ["08:00"]
    assert Task.objects.get().person == boss.user


def test_another_persons_words_never_go_out_in_the_makers_name(at, owner, boss):
    path = schedule(owner)
    assert ok(boss.patch(path, task={"title": "Report"}))["person"] == "owner"
    assert ok(boss.patch(path, task={"title": "Drop it all"}))["person"] == "boss"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"cron": "61 9 * * *"}, "“61” is not a minute"),
        ({"cron": "0 9 * * FUNDAY"}, "not a day of the week"),
        ({"cron": "0 0 9 * * *"}, "This one has 6"),
        ({"cron": ""}, "This one has 0"),
        ({"cron": "0 0 30 2 *"}, "never fires"),
        ({"cron": "0 0 */31 2 MON#5"}, "never fires"),
        ({"task": {"title": " "}}, "title"),
        ({"task": {"title": "A", "assignee": "nobody"}}, "nobody"),
        ({"task": {"title": "A", "depends_on": [999999]}}, "#999999"),
        ({"task": {"title": "A", "project": "blog"}}, "its own project"),
        ({"task": {"title": "A", "attachments": [1]}}, "no such field"),
        ({"task": 7}, "must be an object"),
    ],
)
def test_a_bad_schedule_is_refused_and_changes_nothing(owner, manager, bad, cause):
    path = schedule(owner)
    before = owner.read(path)
    good = {"project": "shop", "cron": "0 9 * * *", "task": {"title": "A"}}

    for answer in (owner.post("schedules", **good | bad), owner.patch(path, **bad)):
        assert answer.status_code == 400
        assert cause in answer.json()["detail"]
    assert (Schedule.objects.count(), Task.objects.count(), owner.read(path)) == (1, 0, before)


@pytest.mark.parametrize("zone", ["Mars/Olympus", "", "Europe", "../UTC", "localtime", "+02:00"])
def test_a_bad_zone_is_refused_and_makes_nothing(owner, manager, zone):
    for answer in (owner.post("projects", address="new", timezone=zone), owner.patch("projects/shop", timezone=zone)):
        assert f"“{zone}” is not a time zone" in refused(answer, 400, "invalid")["fields"]["timezone"][0]
    assert list(Project.objects.values_list("address", "timezone")) == [("shop", "UTC")]
