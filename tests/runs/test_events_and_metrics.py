"""What runs tell a channel and Prometheus."""

import pytest

from messaging.models import Notification
from messaging.senders import wording
from runs.events import EVENTS
from tests.cast import ok
from tests.runs.desk import let_lease_pass, start, sweep, why_not


@pytest.fixture
def channel(owner, manager, receiver):
    ok(owner.post("channels", project="shop", kind="webhook", url=receiver.url, events=list(EVENTS)), 201)


def told():
    return list(Notification.objects.order_by("pk").values_list("event", flat=True))


def gauges(person):
    lines = person.client.get("/metrics").text.splitlines()
    return {line.split()[0]: float(line.split()[1]) for line in lines if line.startswith("portal_run")}


@pytest.mark.parametrize("status", ["finished", "waiting", "failed", "stopped", "lost"])
def test_a_channel_hears_of_a_runs_start_and_end(channel, owner, manager, clock, status):
    owner.send(to=manager.address)
    run = start(manager)
    if status == "waiting":
        run.agent.ask()
    if status == "lost":
        let_lease_pass(clock)
        sweep()
    else:
        run.end({"failed": "failed", "stopped": "interrupted"}.get(status, "clean"))
    assert told() == ["run.started", f"run.{status}"]


def test_a_channel_hears_of_a_pause_but_not_the_programs_words(channel, owner, manager, clock):
    for _ in range(3):
        owner.send(to=manager.address)
        start(manager).end("failed", error="private words")
        clock.shift(100)
    paused = Notification.objects.get(event="role.paused")
    assert "manager was paused in shop" in wording.subject(paused)
    assert "private words" not in str(list(Notification.objects.values()))


def test_a_channel_hears_of_a_budget_once(channel, owner, manager):
    ok(owner.patch("projects/shop", max_runs_per_day=0))
    owner.send(to=manager.address)
    assert why_not(manager) == why_not(manager) == "budget"
    assert told() == ["budget.reached"]


def test_metrics_count_a_persons_own_runs_and_leave_out_what_is_unknown(owner, outsider, writer, tester, clock):
    for agent in (writer, tester):
        owner.send(to=agent.address)
    start(writer).end(tokens=120)
    live = start(tester)

    found = gauges(owner)
    assert found['portal_runs{status="running"}'] == found['portal_runs_today{status="finished"}'] == 1
    assert (found["portal_run_tokens_today"], "portal_run_usd_today" in found) == (120, False)
    live.beat(usd="0.25")
    assert gauges(owner)["portal_run_usd_today"] == 0.25
    assert set(gauges(outsider).values()) == {0}
    clock.shift(86400)
    assert "portal_run_tokens_today" not in gauges(owner)
