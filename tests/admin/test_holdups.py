"""The items in "Needs you" for work that cannot start."""

import re

import pytest

from portal.models import Role
from runs.selectors.waking import due_for
from tests.admin.desk import Desk
from tests.admin.furnishing import HOSTILE, NAME
from tests.cast import ok
from tests.runs.desk import ask_to_start, let_lease_pass, start, why_not
from tests.runs.stuck import get_nowhere

pytestmark = pytest.mark.slow

RAISE = "runs_runnerstate_raise_limit"


def cards(desk, kind):
    return re.findall(f'<article class="card" id="{kind}-.*?</article>', desk.read("index"), re.DOTALL)


def pk_of(name):
    return Role.objects.get(name=name).pk


@pytest.mark.parametrize(
    ("ending", "shown"),
    [({"outcome": "failed", "error": "<b>No key</b>"}, "&lt;b&gt;No key"), ({}, "had changed nothing")],
)
def test_a_role_that_the_portal_paused_is_one_item_until_it_is_resumed(desk, owner, writer, clock, ending, shown):
    for _ in range(3):
        assert cards(desk, "paused-role") == []
        owner.send(to=writer.address)
        start(writer).end(**ending)
        clock.shift(100)

    [card] = cards(desk, "paused-role")
    assert shown in card
    for page in (desk.read("runs_runnerstate_changelist"), desk.read("portal_role_change", pk_of("writer"))):
        assert "The portal paused it" in page
        assert "A person paused" not in page

    desk.post("portal_role_resume", pk_of("writer"))
    assert cards(desk, "paused-role") == []
    ok(owner.patch("projects/shop/roles/writer", paused=True))
    assert cards(desk, "paused-role") == []
    assert "A person paused it" in desk.read("runs_runnerstate_changelist")


@pytest.fixture
def spent(owner, writer, tester, clock):
    """The writer has spent $1.50, and both workers have a letter waiting."""
    owner.send(to=writer.address)
    start(writer).end(usd="1.5", tokens=900)
    for agent in (writer, tester):
        owner.send(to=agent.address)


@pytest.mark.parametrize("role", ["", "writer"])
@pytest.mark.parametrize(
    ("limit", "offer"), [("max_runs_per_day", 2), ("max_tokens_per_day", 1800), ("max_usd_per_day", 3)]
)
def test_a_budget_is_one_item_and_is_raised_in_place(desk, owner, writer, tester, spent, role, limit, offer):
    ok(owner.patch(f"projects/shop/roles/{role}" if role else "projects/shop", **{limit: 1}))
    for agent in (writer, tester, writer):
        ask_to_start(agent, look=True)
    [card] = cards(desk, "budget")
    assert f'name="{limit}" value="{offer}"' in card

    desk.post(RAISE, project="shop", role=role, **{limit: offer})
    assert cards(desk, "budget") == []
    start(writer)


@pytest.mark.parametrize(
    ("to", "why"), [("1.2", "Give more than 1.5"), ("", "Give one new limit"), ("NaN", "Enter a number")]
)
def test_a_raise_that_would_not_help_is_refused(desk, owner, writer, spent, to, why):
    ok(owner.patch("projects/shop", max_usd_per_day=1))
    assert why in desk.post(RAISE, project="shop", max_usd_per_day=to).text
    assert owner.read("projects/shop")["max_usd_per_day"] == 1


def test_neither_a_stale_page_nor_an_outsider_changes_a_limit(desk, owner, outsider, spent):
    for most in (None, 50):
        ok(owner.patch("projects/shop", max_usd_per_day=most))
        desk.post(RAISE, project="shop", max_usd_per_day=3)
        Desk(outsider).post(RAISE, project="shop", max_usd_per_day=99)
        assert owner.read("projects/shop")["max_usd_per_day"] == most


def test_a_budgets_item_goes_with_the_day_or_the_work(desk, owner, writer, spent, clock):
    ok(owner.patch("projects/shop/roles/writer", max_runs_per_day=1))
    assert why_not(writer) == "budget"
    clock.shift(86400)
    assert cards(desk, "budget") == []
    clock.shift(-86400)
    assert len(cards(desk, "budget")) == 1
    writer.claim()
    assert cards(desk, "budget") == []


def test_work_for_a_runner_that_has_gone_is_an_item_until_either_changes(desk, owner, writer, tester, clock):
    ask_to_start(writer)
    let_lease_pass(clock)
    assert cards(desk, "no-runner") == []
    for agent in (writer, writer, tester):
        owner.send(to=agent.address)
    [card] = cards(desk, "no-runner")
    assert "shop/writer" in card

    ask_to_start(writer, look=True)
    assert cards(desk, "no-runner") == []
    assert "nothing was changed" in desk.post("runs_runnerstate_forget", pk_of("writer")).text
    let_lease_pass(clock)
    assert len(cards(desk, "no-runner")) == 1
    writer.claim(limit=2)
    assert cards(desk, "no-runner") == []


def test_a_person_says_that_a_role_no_longer_uses_a_runner(desk, owner, writer, clock):
    ask_to_start(writer)
    owner.send(to=writer.address)
    let_lease_pass(clock)
    desk.post("runs_runnerstate_forget", pk_of("writer"))
    assert cards(desk, "no-runner") == []
    assert start(writer).letters


def test_the_item_counts_as_work_exactly_what_would_start_a_run(desk, owner, manager, writer, tester, clock):
    def told():
        named = {re.search(r"waits for shop/(\w+)", card)[1] for card in cards(desk, "no-runner")}
        assert named == {role.name for role in Role.objects.all() if due_for(role)}
        return named

    ok(owner.post("tasks", project="shop", title="Held", assignee=manager.address), 201)
    run = start(manager)
    question = run.agent.ask()
    run.end()
    for agent in (writer, tester):
        ask_to_start(agent)
    let_lease_pass(clock)
    assert told() == set()

    ok(owner.post("tasks", project="shop", title="For anyone"), 201)
    assert told() == {"manager", "writer", "tester"}
    ok(owner.patch("projects/shop", topology="hub"))
    assert told() == {"manager"}
    ok(owner.post("tasks", project="shop", title="For one", assignee=writer.address), 201)
    assert told() == {"manager", "writer"}
    ok(owner.patch("projects/shop", max_active_tasks=1))
    assert told() == set()
    manager.do(f"confirmations/{question['id']}/withdraw")
    assert told() == {"manager"}


def test_the_items_keep_hostile_text_inert_and_more_of_them_take_no_more_queries(desk, owner, clock, statements):
    def grow(number):
        address = f"{NAME}{number}"
        lead = owner.add_project(address)
        stuck, gone = (owner.add_role(f"{address}/{NAME}{name}") for name in "ab")
        get_nowhere(owner, stuck, HOSTILE)
        clock.shift(-100)
        ask_to_start(gone)
        clock.shift(100)
        ok(owner.patch(f"projects/{address}", max_runs_per_day=3))
        for agent in (lead, gone):
            owner.send(to=agent.address)
        assert why_not(lead) == "budget"
        with statements() as made:
            page = desk.read("index")
        assert ("<hostile" in page, "hostile='" in page, "&lt;script&gt;" in page) == (False, False, True)
        assert [len(cards(desk, kind)) for kind in ("paused-role", "budget", "no-runner")] == [number] * 3
        return len(made)

    assert grow(1) == grow(2) == grow(3)
