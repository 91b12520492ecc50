from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from runs.models import BudgetStop
from tests.cast import ok, refused
from tests.runs.desk import ask_to_start, start, why_not

HOLDERS = ["projects/shop", "projects/shop/roles/writer"]


def test_a_new_role_may_make_200_runs_a_day_of_an_hour_each(owner, writer):
    names = ("max_runs_per_day", "max_tokens_per_day", "max_usd_per_day", "max_run_minutes")

    assert [[owner.read(path)[name] for name in names] for path in HOLDERS] == [[None] * 4, [200, None, None, 60]]


@pytest.mark.parametrize("path", HOLDERS)
@pytest.mark.parametrize(
    ("limit", "most"), [("max_runs_per_day", 1), ("max_tokens_per_day", 900), ("max_usd_per_day", 0.5)]
)
def test_at_a_limit_no_run_starts_until_it_is_raised_or_the_day_ends(clock, owner, manager, writer, path, limit, most):
    def spend():
        run = start(writer)
        run.agent.send(to="manager")
        run.end(tokens=900, usd=0.5)
        owner.send(to="shop/writer")
        assert why_not(writer) == why_not(writer) == "budget"

    ok(owner.patch(path, **{limit: most}))
    owner.send(to="shop/writer")
    spend()
    assert [stop.limit for stop in BudgetStop.objects.all()] == [limit]

    ok(owner.patch(path, **{limit: most * 2}))
    assert not BudgetStop.objects.exists()
    spend()
    clock.shift(24 * 3600)
    start(writer)


def test_a_limit_bothers_nobody_while_no_work_waits(owner, writer):
    owner.patch("projects/shop", max_runs_per_day=0)

    assert (why_not(writer), BudgetStop.objects.count()) == ("idle", 0)


@pytest.mark.parametrize("wrong", [{"max_runs_per_day": -1}, {"max_usd_per_day": "NaN"}, {"max_run_minutes": 0}])
def test_a_limit_that_makes_no_sense_is_refused(owner, writer, wrong):
    for path in HOLDERS:
        assert refused(owner.patch(path, **wrong), 400, "invalid")["fields"].keys() == wrong.keys()


def race(runners):
    def ask(number):
        try:
            return ask_to_start(runners[number], runner=f"runner{number}")["run"]
        finally:
            connection.close()

    with ThreadPoolExecutor(len(runners)) as pool:
        return list(filter(None, pool.map(ask, range(len(runners)))))


@pytest.mark.django_db(transaction=True)
def test_racing_runners_stay_within_the_projects_limit(owner, manager):
    owner.patch("projects/shop", max_runs_per_day=3)
    runners = [owner.add_role(f"shop/dev{number}") for number in range(8)]
    for runner in runners:
        manager.send(to=runner.address)

    assert (len(race(runners)), BudgetStop.objects.count()) == (3, 1)


@pytest.mark.django_db(transaction=True)
def test_racing_runners_of_one_role_make_one_run(owner, manager, writer):
    for _ in range(8):
        manager.post("tasks", title="Work", assignee="writer")

    assert len(race([owner.agent("shop/writer") for _ in range(8)])) == 1
