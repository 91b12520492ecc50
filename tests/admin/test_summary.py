"""The top of "Needs you", and the same once a day on a channel."""

import html
import re
from datetime import UTC, datetime

import pytest
from django.conf import settings
from django.contrib.messages import get_messages
from django.contrib.sessions.models import Session
from django.db import connection
from django.test.utils import CaptureQueriesContext

from messaging.jobs import send_daily_digests
from messaging.models import Channel, Notification
from portal.models import Project
from portal.selectors.events import all_setbacks
from tests.admin.desk import CSRF, Desk, url
from tests.cast import ok
from tests.runs.desk import start
from tests.tasks.board import act, create, hand_in

pytestmark = pytest.mark.slow

HOUR = 3600


def links(desk):
    """Loads the page, and notes the visit as its script does."""
    summary = re.search('<section id="summary".*?</section>', desk.read("index"), re.DOTALL)[0]
    assert desk.post("visit").status_code == 200
    return {text: html.unescape(path) for path, text in re.findall('href="(.*?)">(.*?)</a>', summary)}


def close(agent, title):
    hand_in(agent, create(agent, title=title, review="none"))


def spend(person, agent, outcome="clean", **usage):
    person.send(to=agent.address)
    run = start(agent)
    run.end(outcome, **usage)
    return run


def test_it_says_what_happened_since_the_last_visit_and_links_to_just_that(
    clock, desk, owner, outsider, manager, writer, tester, editor
):
    close(manager, "Before the visit")
    spend(owner, tester, usd=7)
    clock.shift(1)
    assert set(links(desk)) == {"1 task", "$7.00 in 1 run"}
    assert "Last 24 hours" in desk.read("index")

    clock.shift(9 * HOUR)
    close(manager, "In the night")
    close(editor, "Another project's")
    spend(outsider, editor, "failed", usd=99)
    failed = spend(owner, writer, "failed", usd="1.25")
    spend(owner, tester)
    stuck = create(manager, title="Stuck")
    act(manager, "block", stuck, blocker="No key", attempt=act(manager, "claim", stuck)["attempt"])
    clock.shift(1)

    found = links(desk)
    assert "Since you were last here" in desk.read("index")
    assert list(found) == ["1 task", "Blocked (1)", "Time ran out (1)", "Run failed (1)", "at least $1.25 in 2 runs"]
    closed, blocked, *_others, runs = (desk.client.get(path).text for path in found.values())
    assert "In the night" in closed
    assert "Before the visit" not in closed
    assert "The last 9" in closed
    assert "Stuck" in blocked
    assert len(set(re.findall(r"/admin/runs/run/(\d+)/", runs))) == 2
    assert f"/admin/runs/run/{failed.id}/" in runs


def test_a_reload_keeps_it_and_neither_an_open_page_nor_a_colleague_counts_as_a_visit(clock, desk, boss, manager):
    links(desk)
    clock.shift(HOUR)
    close(manager, "One")
    for _ in range(3):
        clock.shift(HOUR / 4)
        desk.read("queue")
        links(Desk(boss))

    assert ">1 task<" in desk.post("visit").text
    clock.shift(HOUR / 4)
    assert list(links(desk)) == ["1 task"]
    clock.shift(HOUR)
    assert links(desk) == {}


@pytest.mark.parametrize("moment", ["soon", "0001-01-01T00:00:00+10:00"])
def test_a_link_with_a_broken_moment_is_refused(desk, manager, moment):
    assert "not one of the available choices" in desk.read("tasks_task_all", since=moment)


def test_a_channel_gets_one_digest_each_morning_and_none_after_an_empty_day(clock, owner, manager, writer, editor):
    def sent():
        send_daily_digests()
        send_daily_digests()
        return [row.title for row in Notification.objects.filter(event="digest.daily").order_by("pk")]

    clock.move_to(datetime(2031, 3, 1, 22, tzinfo=UTC))  # 07:00 in Tokyo
    ok(owner.patch("projects/shop", timezone="Asia/Tokyo"))
    for events in (["digest.daily"], ["task.parked"]):
        Channel.objects.create(project=Project.objects.get(key="shop"), kind="webhook", events=events)
    clock.shift(1)
    close(manager, "One")
    close(editor, "Another project's")
    spend(owner, writer, "failed", usd=2)
    assert sent() == []

    clock.shift(HOUR)
    first = "Finished: 1 task. Spent: $2.00 in 1 run. Went wrong: Time ran out (1), Run failed (1)."
    assert sent() == [first]
    link = Notification.objects.get().data["finished"][0]["url"].removeprefix(settings.PORTAL_PUBLIC_URL)
    assert ">One<" in Desk(owner).client.get(link).text

    clock.shift(HOUR)
    close(manager, "Two")
    close(manager, "Three")
    assert sent() == [first]
    clock.shift(23 * HOUR)
    assert sent() == [first, "Finished: 2 tasks."]
    clock.shift(24 * HOUR)
    assert len(sent()) == 2


def test_a_channel_that_is_made_in_the_day_waits_for_the_next_morning(clock, manager):
    clock.move_to(datetime(2031, 3, 1, 9, tzinfo=UTC))
    Channel.objects.create(project=Project.objects.get(key="shop"), kind="webhook", events=["digest.daily"])
    clock.shift(1)
    close(manager, "One")
    counts = []
    for hours in (1, 21, 3):
        clock.shift(hours * HOUR)
        send_daily_digests()
        counts.append(Notification.objects.count())
    assert counts == [0, 0, 1]


def test_a_visit_after_the_login_has_ended_is_not_taken_for_a_lost_form(desk):
    Session.objects.all().delete()
    visit = desk.client.post(url("visit"), headers={"X-CSRFToken": CSRF})
    assert (visit.status_code, len(get_messages(visit.wsgi_request))) == (302, 0)
    form = desk.post("account", language="ru", follow=False)
    assert (form.status_code, len(get_messages(form.wsgi_request))) == (302, 1)


@pytest.mark.sqlite  # PostgreSQL plans a small table differently.
def test_setbacks_are_counted_without_reading_the_period_s_other_events(desk):
    with CaptureQueriesContext(connection) as queries:
        desk.read("index")
    [counting] = [one["sql"] for one in queries if "run lost" in one["sql"]]

    assert "event_setbacks" in str(connection.cursor().execute(f"EXPLAIN QUERY PLAN {counting}").fetchall())
    assert "event_setbacks" in all_setbacks().filter(created_at__gt=datetime.now(UTC)).explain()
