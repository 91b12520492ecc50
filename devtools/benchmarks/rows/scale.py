"""A million letters and 100,000 tasks, against a hundredth of that. Each size has a portal of its own."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from devtools.benchmarks.measuring import Caller, Row, another_portal, benchmark, compare, medians, timed
from devtools.benchmarks.rows.letters import BODY
from devtools.servers.portal import Portal

PROJECTS = [f"team{number}" for number in range(5)]
# One day's work is made through the API: 500 letters with the board's own, and 50 tasks. The rest are its copies.
DAYS_FEW, DAYS_MANY = 20, 2000
PAGES = {
    "Needs you": "/admin/",
    "letters": "/admin/messaging/letter/",
    "the board": "/admin/tasks/task/",
    "confirmations": "/admin/messaging/confirmation/",
    "the audit trail": "/admin/portal/event/trail/",
    "the address book": "/admin/portal/project/",
}


def work_one_day(portal: Portal) -> None:
    """It leaves one letter in a hundred unread, and one task in ten open."""
    for project in PROJECTS:
        portal.project(project, "lead", "writer", max_hops=0)
        lead, writer = (Caller(portal, portal.token(f"{project}/{role}")) for role in ("lead", "writer"))
        for number in range(10):
            task = lead.post("tasks", title=f"Write page {number}", description=BODY, assignee="writer")
            if number:
                writer.post(f"tasks/{task['id']}/claim")
                writer.post(f"tasks/{task['id']}/complete", summary="Written.")
        for _ in range(40):
            writer.post("letters", in_reply_to=lead.post("letters", to="writer", body=BODY)["id"], body=BODY)
        for agent in (lead, writer):
            for letter in agent.post("inbox/claim", limit=100)["results"]:
                agent.post(f"letters/{letter['id']}/done")
        lead.post("letters", to="writer", body=BODY)


def repeat_the_day(days: int) -> None:
    """Runs in the portal's own environment. Copies the rows, with their audit rows and search terms, in SQL."""
    from django.db import connection

    from messaging.models import Letter
    from portal.backups.sequences import continue_after
    from portal.models import Event
    from tasks.models import Task

    letters, tasks, events = (model.objects.latest("pk").pk for model in (Letter, Task, Event))
    copies = f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {days - 1})"
    letter_links = dict.fromkeys(["id", "in_reply_to", "thread_root", "follows", "chain_root", "first_copy"], letters)
    strides: dict[Any, dict[str, int]] = {
        Letter: letter_links | {"task_id": tasks},
        Task: {"id": tasks},
        Event: {"id": events},
    }
    with connection.cursor() as cursor:
        for model, stride in strides.items():
            table, columns = model._meta.db_table, [field.column for field in model._meta.concrete_fields]
            values = [f'"{name}" + n * {stride[name]}' if name in stride else f'"{name}"' for name in columns]
            names = ", ".join(f'"{name}"' for name in columns)
            cursor.execute(
                f"{copies} INSERT INTO {table} ({names}) SELECT {', '.join(values)} FROM copies, {table} ORDER BY 1"
            )
            continue_after(model, stride["id"] * days)
        key = f"s.rowid + n * 8 * CASE s.rowid & 7 WHEN 0 THEN {letters} ELSE {tasks} END"
        cursor.execute(
            f"{copies} INSERT INTO portal_search (rowid, terms) "
            f"SELECT {key}, terms FROM copies, portal_search s ORDER BY 1"
        )
        if connection.vendor == "postgresql":  # What its own upkeep would have done over those days.
            cursor.execute("VACUUM ANALYZE")
            cursor.execute("CHECKPOINT")


def requests_at(portal: Portal, days: int) -> dict[str, Callable[[], object]]:
    work_one_day(portal)
    portal.stop()
    portal.manage("shell", "--no-imports", "-c", f"from {__name__} import *; repeat_the_day({days})", seconds=900)
    portal.start()
    lead, writer = (Caller(portal, portal.token(f"team0/{role}")) for role in ("lead", "writer"))
    for rows, a_day in (("letters?box=all&", 500), ("tasks?", 50)):
        [newest] = portal.person.get(f"{rows}limit=1").json()["results"]
        if newest["id"] != a_day * days:
            raise RuntimeError(f"Expected {a_day * days:,} rows, and the newest is {newest['ref']}.")
    browser = portal.client("unused")
    browser.get(login := f"{portal.url}/admin/login/")
    form = {"username": "admin", "password": portal.password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    browser.post(login, data=form)

    def claim_task() -> None:
        [task] = writer.post("tasks/claim")["results"]
        writer.post(f"tasks/{task['id']}/release")

    def claim() -> None:
        [_letter] = writer.post("inbox/claim", limit=1)["results"]

    return {
        "inbox page": lambda: writer.get("letters"),
        "briefing": lambda: writer.get("briefing"),
        **{f"admin, {name}": partial(_open, browser, portal.url + path) for name, path in PAGES.items()},
        "send": lambda: lead.post("letters", to="writer", body=BODY),
        "claim": claim,
        "task claim and release": claim_task,
    }


def _open(browser: Any, url: str) -> None:
    browser.get(url).raise_for_status()


@benchmark
def scale(portal: Portal) -> Iterator[Row]:
    with another_portal() as small:
        many, few = requests_at(portal, DAYS_MANY), requests_at(small, DAYS_FEW)
        for name in many:
            yield compare(
                f"1,000,000 / 10,000 letters: {name}",
                *medians(timed(many[name]), timed(few[name]), rounds=60),
                at_most=1.3,
            )
