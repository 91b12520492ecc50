import csv
import io
import re
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import translation

from messaging.models import Letter
from portal.admin.charts import MOST_PARTIES
from portal.models import Event, Project
from portal.selectors import events
from tasks.models import Task
from tests.admin.desk import Desk, url
from tests.cast import ok

pytestmark = pytest.mark.slow

HOUR, DAY = 3600, 24 * 3600


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel(datetime(2027, 3, 10, 22, 30, tzinfo=UTC), tick=False) as traveller:
        yield traveller


@pytest.fixture
def desk(owner, settings):
    settings.SESSION_COOKIE_AGE = 100 * DAY
    return Desk(owner)


def panel(desk, name, **query):
    [found] = [
        one for template, one in desk.get("portal_event_activity", **query).context["panels"] if name in template
    ]
    return found


def bars(found):
    values = {bar.label: [value for _name, value, _height in bar.parts] for bar in found["chart"].bars}
    return {label: stack for label, stack in values.items() if any(stack)}


def lines(desk, **query):
    return {(line.sender, line.recipient): line.total for line in panel(desk, "map", **query)["flows"].lines}


def trail(desk, **query):
    return [(row.verb, row.ref) for row in desk.get("portal_event_changelist", **query).context["rows"]]


def exported(desk, **query):
    text = desk.get("portal_event_export", **query).getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


def finish(lead, worker, **fields):
    task = ok(lead.post("tasks", **{"title": "Fix login", "assignee": worker.address, **fields}), 201)
    worker.do(f"tasks/{task['id']}/claim")
    worker.do(f"tasks/{task['id']}/complete", summary="Done.")
    return task


def test_letters_are_counted_by_the_hours_and_days_of_the_browser(desk, owner, manager, writer, clock):
    manager.send(to="writer")
    clock.shift(2 * DAY)
    manager.send(to="writer")
    writer.send(to="manager")
    clock.shift(HOUR)
    owner.send(to="shop/writer")

    assert bars(panel(desk, "letters")) == {"22:00": ["2", ""], "23:00": ["", "1"]}
    assert bars(panel(desk, "letters", period="week")) == {"March 10": ["1", ""], "March 12": ["2", "1"]}

    desk.client.cookies["utc_offset"] = "330"
    assert bars(panel(desk, "letters")) == {"04:00": ["2", ""], "05:00": ["", "1"]}
    assert bars(panel(desk, "letters", period="month")) == {"March 11": ["1", ""], "March 13": ["2", "1"]}
    assert "UTC+05:30" in desk.read("portal_event_activity")

    desk.client.cookies["utc_offset"] = "99999"
    assert "are in UTC." in desk.read("portal_event_activity")


def test_the_night_s_tasks_and_setbacks(desk, manager, writer, clock):
    finish(manager, writer, title="Long ago")
    clock.shift(2 * DAY)
    finish(manager, writer, title="Last night")
    returned = finish(manager, writer, review="commissioner")
    manager.do(f"tasks/{returned['id']}/return", feedback="Again, please.")
    manager.do(f"tasks/{returned['id']}/cancel")

    assert bars(panel(desk, "closed")) == {"22:00": ["1", "1"]}
    assert [task.title for task in panel(desk, "latest", period="week")["tasks"]] == ["Last night", "Long ago"]
    assert panel(desk, "letters")["total"] == "0"
    [link] = re.findall(r'href="([^"]*verb=[^"]*)"', desk.read("portal_event_activity"))
    rows = desk.client.get(link.replace("&amp;", "&")).context["rows"]
    assert [(row.verb, row.ref) for row in rows] == [("returned", returned["ref"])]


def test_a_wait_runs_from_the_asking_to_a_person_s_decision(desk, owner, manager, writer, clock):
    asked, _unanswered, letter = manager.ask(), manager.ask(), manager.send(to="human")
    proposed = ok(manager.post("tasks", title="Rewrite it all", escalation=True), 201)
    by_agent = finish(manager, writer, review="commissioner")
    clock.shift(600)
    owner.decide(asked, "approve")
    manager.do(f"tasks/{by_agent['id']}/accept")
    clock.shift(600)
    owner.do(f"tasks/{proposed['id']}/approve")
    clock.shift(2 * HOUR)
    owner.do(f"tasks/{proposed['id']}/cancel")
    owner.do(f"letters/{letter['id']}/done")

    waited = panel(desk, "waited")

    assert (waited["count"], waited["median"]) == (3, "20\xa0minutes")
    assert waited["longest"] == "2\xa0hours, 20\xa0minutes"
    assert bars(waited) == {"22:00": ["15\xa0minutes"], "00:00": [waited["longest"]]}


def test_activity_counts_only_one_s_own_projects(desk, boss, outsider, manager, writer, editor):
    artist = outsider.add_role("blog/artist")
    blog = Project.objects.get(address="blog").pk
    manager.send(to="writer")
    manager.send(to="human")
    for to in ("shop", "shop", "artist"):
        editor.send(to=to)
    outsider.decide(editor.ask(), "approve")
    finish(editor, artist)
    returned = finish(editor, artist, review="commissioner")
    editor.do(f"tasks/{returned['id']}/return", feedback="Again, please.")

    mine = {("blog/editor", "shop/manager"): 2, ("shop/manager", "shop/writer"): 1, ("shop/manager", None): 1}
    assert lines(desk) == mine
    assert [panel(desk, name)["total"] for name in ("letters", "closed")] == ["4", "0"]
    assert (panel(desk, "waited")["count"], panel(desk, "setbacks")["setbacks"]) == (0, [])
    assert "blog/artist" not in desk.read("portal_event_activity") + str(exported(desk))
    assert "panels" not in desk.get("portal_event_activity", project=blog).context
    assert not desk.get("portal_event_export", project=blog).streaming

    assert lines(Desk(boss), project=blog) == {
        ("blog/editor", "shop/manager"): 2,
        ("blog/editor", "blog/artist"): 1,
        (None, "blog/editor"): 1,
    }


def test_the_map_merges_the_quietest_and_loses_no_letter(desk, owner, manager):
    for number in range(MOST_PARTIES + 2):
        owner.add_role(f"shop/worker{number}").send(to="manager")

    found = lines(desk)

    assert (len(found), sum(found.values())) == (MOST_PARTIES, MOST_PARTIES + 2)
    assert "All others" in desk.read("portal_event_activity")


def test_the_trail_and_its_export_take_the_same_filters(desk, owner, manager, writer, clock, monkeypatch):
    monkeypatch.setattr(events, "IDS_PER_BATCH", 3)
    old = manager.send(to="writer")["ref"]
    clock.shift(3 * DAY)
    asked = manager.ask()
    new = manager.send(to="writer")["ref"]
    owner.do(f"confirmations/{asked['id']}/decide", decision="reject", feedback="No.")

    for query, expected in [
        ({"verb": "sent", "actor_kind": "role"}, [("sent", new), ("sent", old)]),
        ({"verb": "sent", "actor_kind": "role", "period": "day"}, [("sent", new)]),
        ({"about": "confirmation"}, [("rejected", asked["ref"]), ("asked", asked["ref"])]),
        ({"q": "Shop/Man", "period": "day"}, [("sent", new), ("asked", asked["ref"])]),
        ({"q": old}, [("sent", old)]),
    ]:
        assert trail(desk, **query) == expected
        assert [(row["what"].lower(), row["object"]) for row in exported(desk, **query)] == expected
    clock.shift(2 * DAY)
    assert trail(desk, period="day") == exported(desk, period="day") == []


def test_the_export_has_every_row_once_and_reads_it_in_batches(desk, manager, writer, statements, monkeypatch):
    monkeypatch.setattr(events, "IDS_PER_BATCH", 7)
    for _ in range(60):
        manager.send(to="writer")
    theirs = Event.objects.exclude(project=None).order_by("-pk")

    assert [int(row["number"]) for row in exported(desk)] == [event.pk for event in theirs]

    blocks = iter(desk.get("portal_event_export"))
    with statements() as made:
        header, first = next(blocks), next(blocks)
    assert (header.count(b"\n"), first.count(b"\n"), len(made)) == (1, 7, 1)


def test_the_export_suits_the_spreadsheet_of_its_reader(desk, owner):
    owner.add_project("магазин", lead="经理").send(to="human")
    desk.client.cookies["utc_offset"] = "180"

    with translation.override("en"):
        raw = desk.client.get(url("portal_event_export"), headers={"Accept-Language": "ru"}).getvalue()

    assert raw.startswith(b"\xef\xbb\xbf")
    header, newest, *_older = csv.reader(io.StringIO(raw.decode()), delimiter=";")
    assert "UTC+03:00" in header[1]
    assert (newest[1], newest[3]) == ("2027-03-11 01:30:00", "магазин/经理")


def work_of(desk, name, query):
    """What the database did for a page: SQLite's steps, or the rows that PostgreSQL read."""
    if connection.vendor == "sqlite":
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 10)
        desk.get(name, **query).getvalue()
        connection.connection.set_progress_handler(None, 0)
        return len(steps)

    def rows_read():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class"
                " WHERE relname ~ '^(portal_event|event_|messaging_letter|letter_|tasks_task|task_)'"
            )
            return cursor.fetchone()[0]

    before = rows_read()
    desk.get(name, **query).getvalue()
    return rows_read() - before


def test_a_period_costs_the_same_however_much_is_older(desk, boss, owner, manager, writer, clock):
    older = 4000

    def work_a_day():
        writer.send(in_reply_to=manager.send(to="writer")["id"], settle=True)
        manager.claim(limit=50)
        owner.decide(manager.ask(), "approve")
        finish(manager, writer)

    work_a_day()
    for model in (Letter, Event, Task):
        row = model.objects.filter(**{} if model is Event else {"status__in": ["done", "closed"]}).latest("pk")
        fields = {field.attname: getattr(row, field.attname) for field in model._meta.concrete_fields[1:]}
        model.objects.bulk_create(model(**fields) for _ in range(older))
    clock.shift(timedelta(days=40))
    work_a_day()
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE portal_event, messaging_letter, tasks_task")

    shop = Project.objects.get().pk
    for reader in (desk, Desk(boss)):
        for name in ("portal_event_activity", "portal_event_changelist", "portal_event_export"):
            for query in ({}, {"project": shop}, {"verb": "parked"}, {"q": "nobody"}):
                assert work_of(reader, name, {"period": "month", **query}) < older / 4, (name, query)
        assert work_of(reader, "portal_event_changelist", {"q": "nobody"}) > older / 4
