"""The page "Needs you" with 5,000 items, against 50. Each size has a portal of its own."""

from collections.abc import Callable, Iterator
from copy import copy
from itertools import cycle
from typing import Any

from devtools.benchmarks.measuring import Caller, Row, another_portal, benchmark, compare, medians, timed
from devtools.benchmarks.rows.letters import BODY
from devtools.servers.portal import Portal

PROJECTS = [f"team{number}" for number in range(10)]


def _question(person: Any, lead: Caller, writer: Caller) -> None:
    lead.post("confirmations", subject="Publish the price list?", body=BODY)


def _question_on_a_task(person: Any, lead: Caller, writer: Caller) -> None:
    task = lead.post("tasks", title="Order new labels", assignee="lead")
    lead.post("confirmations", subject="Spend 40 on labels?", body=BODY, task=task["id"])


def _letter(person: Any, lead: Caller, writer: Caller) -> None:
    lead.post("letters", to="human", subject="The stock is counted", body=BODY)


def _proposal(person: Any, lead: Caller, writer: Caller) -> None:
    lead.post("tasks", title="Rewrite the checkout", description=BODY, escalation=True)


def _work(person: Any, lead: Caller, writer: Caller) -> None:
    task = lead.post("tasks", title="Write the returns page", review="human", assignee="writer")
    writer.post(f"tasks/{task['id']}/claim")
    writer.post(f"tasks/{task['id']}/complete", summary="Written.")


def _held_letter(person: Any, lead: Caller, writer: Caller) -> None:
    answer = writer.post("letters", in_reply_to=lead.post("letters", to="writer", body="Thanks")["id"], body="Welcome")
    lead.post("letters", in_reply_to=answer["id"], body="No, thank you")


def _lesson(person: Any, lead: Caller, writer: Caller) -> None:
    lesson = writer.post("memory", type="tool_gotcha", text="The scanner skips wet labels.")
    evidence = {"text": "It happened again.", "signals": ["generalises", "affects_judgement"]}
    person.post(f"memory/candidates/{lesson['id']}/evidence", json=evidence).raise_for_status()


def fill(portal: Portal, items: int) -> None:
    """Fifty items of seven sorts in ten projects are made through the API. The rest are their copies."""
    sorts = cycle([_question, _letter, _proposal, _work, _held_letter, _question_on_a_task, _lesson])
    for project in PROJECTS:
        portal.project(project, "lead", "writer", max_hops=2)
        lead, writer = (Caller(portal, portal.token(f"{project}/{role}")) for role in ("lead", "writer"))
        for _ in range(5):
            next(sorts)(portal.person, lead, writer)
    if items > 50:
        portal.manage("shell", "--no-imports", "-c", f"from {__name__} import *; multiply({items // 50})", seconds=600)


def multiply(times: int) -> None:
    """Runs in the portal's own environment."""
    from django.contrib.auth.models import User
    from django.db import connection
    from django.utils import timezone

    from messaging.models import Letter
    from portal.actors import Actor
    from portal.admin import registry
    from tasks.models import Report, Task

    def copy_of(row: Any, **changed: Any) -> Any:
        made = copy(row)
        vars(made).update(id=None, **changed)
        return made

    actor = Actor(user=User.objects.get(username="admin"))
    for since, item in [(source.since, item) for source in registry.needs_you for item in source.waiting(actor)]:
        # They are younger, so that both sizes draw the same cards.
        copies = type(item).objects.bulk_create(copy_of(item, **{since: timezone.now()}) for _ in range(times - 1))
        if isinstance(item, Task):
            Report.objects.bulk_create(copy_of(one, task_id=task.pk) for one in item.reports.all() for task in copies)
        if isinstance(item, Letter) and item.chain_root:
            for letter in copies:
                letter.chain_root = letter.pk
            Letter.objects.bulk_update(copies, ["chain_root"])
    if connection.vendor == "postgresql":  # What its own upkeep would have done meanwhile.
        connection.cursor().execute("VACUUM ANALYZE")


def page_with(portal: Portal, items: int) -> Callable[[], str]:
    fill(portal, items)
    browser = portal.client("unused")
    browser.get(login := f"{portal.url}/admin/login/")
    form = {"username": "admin", "password": portal.password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    browser.post(login, data=form)

    def read() -> str:
        return str(browser.get(f"{portal.url}/admin/").raise_for_status().text)

    if f"All kinds ({items})" not in read():
        raise RuntimeError(f"The page does not count {items:,} items.")
    return read


@benchmark
def needs_you(portal: Portal) -> Iterator[Row]:
    with another_portal() as small:
        many, few = page_with(portal, 5000), page_with(small, 50)
        yield compare("Needs you, 5,000 / 50 items", *medians(timed(many), timed(few), rounds=60), at_most=2)
