"""Limits in forms, and spending on a task's page and in Activity."""

import re

import pytest
from django.utils.html import strip_tags

from portal.models import Project, Role
from tests.admin.desk import url
from tests.cast import ok
from tests.runs.desk import start

pytestmark = pytest.mark.slow


TRIED = {
    "max_runs_per_day": [-1, 0, 7, 10**6, 10**10, 1.5],
    "max_tokens_per_day": [-1, 0, 10**12, 10**19],
    "max_usd_per_day": [-1, 0, 0.0001, 0.00001, 10**7, 10**7 + 1],
    "max_run_minutes": [0, 1, 10**10],
}


def part(page, name, tag):
    return " ".join(strip_tags(re.search(f'id="{name}">(.*?)</{tag}>', page, re.DOTALL)[1].replace("<", " <")).split())


@pytest.mark.parametrize(("model", "path"), [(Project, "projects/shop"), (Role, "projects/shop/roles/manager")])
def test_a_form_takes_the_limits_that_the_api_takes(desk, owner, manager, model, path):
    page, pk = f"portal_{model._meta.model_name}_edit", model.objects.get().pk
    others = {"topology": "hub", "human_contact": "any", "max_hops": 3}
    for limit, values in TRIED.items():
        for value in values:
            is_taken = owner.patch(path, **{limit: value}).status_code == 200
            desk.post(page, pk, follow=False, **others, **{limit: "", f"initial-{limit}": "1"})
            assert getattr(model.objects.get(), limit) is None
            desk.post(page, pk, follow=False, **others, **{limit: value})
            saved = getattr(model.objects.get(), limit)
            assert (None if saved is None else float(saved)) == (value if is_taken else None), (limit, value)


def test_a_roles_page_shows_its_limits_and_its_form_does_not_pad_them(desk, owner, manager):
    ok(owner.patch("projects/shop/roles/manager", max_usd_per_day=20, max_tokens_per_day=0))
    pk = Role.objects.get().pk
    shown = part(desk.read("portal_role_change", pk), "budget", "main")
    assert "runs a day 200 Most tokens a day 0 Most dollars a day $20.00 Most minutes for one run 60" in shown
    assert 'name="max_usd_per_day" value="20"' in desk.read("portal_role_edit", pk)


def test_a_tasks_page_lists_its_runs_and_their_cost(desk, owner, writer):
    task = ok(owner.post("tasks", project="shop", title="Notes", assignee=writer.address), 201)["id"]
    assert 'id="runs"' not in desk.read("tasks_task_change", task)
    start(writer).end("interrupted", usd="1.25", tokens=10)
    live = start(writer)

    page = desk.read("tasks_task_change", task)
    assert url("runs_run_change", live.id) in page
    assert re.search(r"Cost at least \$1.25 .* cost unknown .* \$1.25$", part(page, "runs", "ul"))


def test_activity_charts_spending_by_day_and_role(desk, owner, outsider, writer, tester, editor, clock):
    def spend(person, agent, **usage):
        person.send(to=agent.address)
        start(agent).end(**usage)

    spend(owner, writer, usd=2, tokens=100)
    clock.shift(86400)
    spend(owner, writer, usd="0.5", tokens=20)
    spend(owner, tester, tokens=7)
    spend(outsider, editor, usd=99)

    shown = part(desk.read("portal_event_activity", period="week"), "spending", "section")
    assert "Cost at least $2.50 Runs that reported none: 1 of 3" in shown
    assert re.search(r"shop/writer shop/tester \w+ \d+ \$0.50 – \w+ \d+ \$2.00 –", shown)
    assert shown.endswith("shop/writer 2 120 $2.50 shop/tester 1 7 unknown")
