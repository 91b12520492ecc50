"""The order of "Needs you", and what an open page is told of the items that leave it."""

import re

import pytest
from django.utils.html import strip_tags

from tests.cast import ok
from tests.runs.desk import why_not
from tests.runs.permissions import at_work, may
from tests.tasks.board import act, create


def cards(desk):
    found = re.findall(r'<article class="card" id="([\w-]+)"(.*?)</article>', desk.read("queue"), re.DOTALL)
    return {name: strip_tags(card) for name, card in found}


def test_each_kind_of_urgency_comes_before_older_items_and_says_why(desk, owner, manager, writer, monkeypatch):
    monkeypatch.setattr("portal.admin.home.SHOWN", 7)
    oldest = manager.ask(task=create(manager, assignee="manager")["id"], expires_in=3700)
    for _ in range(7):
        manager.ask()
    expiring, marked = manager.ask(expires_in=900), manager.ask(urgency="high")
    proposed = create(manager, escalation=True)
    first = create(manager, priority=0, depends_on=[proposed["id"]], assignee="manager")
    letter = manager.send(to="human", task=first["id"])
    run = at_work(owner, writer)
    permission = may(run)["confirmation"].replace("c:", "permission-")
    due = create(manager, escalation=True, deadline=expiring["expires_at"])
    expected = {
        f"confirmation-{expiring['id']}": "It expires within the hour. Waiting on it: shop/manager",
        f"confirmation-{marked['id']}": "The agent marked it as urgent.",
        f"proposed-task-{proposed['id']}": f"priority 0 task. Waiting on it: {first['ref']}",
        f"letter-{letter['id']}": f"priority 0 task. Waiting on it: {first['ref']}",
        permission: f"A running agent is waiting for it. Waiting on it: shop/writer, #{run.task}",
        f"proposed-task-{due['id']}": "It is due within the hour.",
        f"confirmation-{oldest['id']}": "",
    }

    shown = cards(desk)

    assert list(shown) == list(expected)
    for name, why in expected.items():
        assert (why in shown[name], "Urgent." in shown[name]) == (True, bool(why)), shown[name]
    listed = ok(owner.get("confirmations", urgent="true"))["results"]
    assert [one["id"] for one in listed] == [int(permission.split("-")[1]), marked["id"], expiring["id"]]
    assert manager.get("confirmations", urgent="true").status_code == 403
    led_to = desk.post("messaging_confirmation_decide", oldest["id"], decision="reject", onward="1", follow=False).url
    assert led_to.endswith(f"/{expiring['id']}/")
    run.end()
    assert permission not in cards(desk)


def test_a_limit_that_holds_a_priority_0_task_comes_first(desk, owner, manager, writer):
    manager.ask()
    ok(owner.patch("projects/shop/roles/writer", max_runs_per_day=0))
    task = create(manager, assignee="writer", priority=0)
    assert why_not(writer) == "budget"

    name, card = next(iter(cards(desk).items()))

    assert name.startswith("budget-")
    assert f"Waiting on it: {task['ref']}" in card


@pytest.mark.sqlite
def test_an_open_page_is_told_what_became_of_each_card(desk, owner, manager, editor, clock):
    waiting, superseded, rejected, expired = manager.ask(), manager.ask(), manager.ask(), manager.ask(expires_in=60)
    revision, foreign = manager.ask(supersedes=superseded["id"]), editor.ask()
    owner.decide(rejected, "reject")
    task = act(manager, "cancel", create(manager, escalation=True))
    clock.shift(61)
    expected = {
        f"confirmation-{superseded['id']}": f"Superseded by {revision['ref']}",
        f"confirmation-{rejected['id']}": f"Rejected by {owner.user.username}",
        f"confirmation-{expired['id']}": "Expired with no answer",
        f"confirmation-{foreign['id']}": "No longer needs you",
        f"proposed-task-{task['id']}": "Its status is now: cancelled",
    }

    page = desk.read("queue", shown=",".join([f"confirmation-{waiting['id']}", "letter-" + "9" * 30, "x", *expected]))

    assert dict(re.findall(r'data-ended="(.*?)" hidden>(.*?)<', page)) == expected
