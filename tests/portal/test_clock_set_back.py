"""A clock that is set back an hour locks nobody out and stops nothing."""

import pytest
from celery import Celery

from portal.models import Heartbeat
from portal.monitoring import health, uptime
from portal.runtime.beat import SweepScheduler
from tests.admin.test_people import log_in
from tests.cast import ok
from tests.messaging.test_notifications import add, sweep
from tests.portal.test_idempotency_window import send

pytestmark = pytest.mark.sqlite
HOUR = 3600


def test_the_rate_limit_opens_a_new_window(settings, manager, clock):
    settings.PORTAL_RATE_LIMIT = "2/min"
    assert [manager.get("me").status_code for _ in range(3)] == [200, 200, 429]

    clock.shift(-HOUR)

    answers = [manager.get("me") for _ in range(3)]
    assert ([answer.status_code for answer in answers], answers[-1]["Retry-After"]) == ([200, 200, 429], "60")


def test_a_lock_out_is_no_longer_than_usual(owner, clock):
    for _ in range(5):
        log_in("owner", "guess")

    clock.shift(-HOUR)

    assert log_in("owner", "password").status_code == 429
    clock.shift(15 * 60 + 1)
    assert log_in("owner", "password").status_code == 302


def test_beat_goes_on_sending_jobs(db, clock, monkeypatch):
    sent = []
    app = Celery(broker="memory://", set_as_current=False)
    app.conf.update(beat_schedule={"sweep": {"task": "sweep", "schedule": 30}})
    monkeypatch.setattr(SweepScheduler, "apply_entry", lambda self, entry, producer: sent.append(entry.task))
    beat = SweepScheduler(app)

    for seconds, total in [(1, 1), (1, 1), (-HOUR, 2), (1, 2), (31, 3)]:
        clock.shift(seconds)
        for _ in range(3):
            beat.tick()
        assert len(sent) == total


def test_a_dead_worker_is_still_noticed_and_so_is_a_dead_runner(db, clock):
    health.record_heartbeat(Heartbeat.Process.WORKER)
    uptime.note_serving()

    clock.shift(-HOUR)
    health.record_heartbeat(Heartbeat.Process.BEAT)
    uptime.note_serving()

    assert [sighting.process for sighting in health.stopped_processes()] == ["worker"]
    assert uptime.current().since == uptime.current().seen_at


def test_notifications_still_go_out(owner, manager, receiver, clock):
    add(owner, receiver.url)
    manager.ask()

    clock.shift(-HOUR)
    manager.ask()
    sweep()

    assert len(receiver.received) == 2


def test_the_same_letter_is_not_taken_for_a_retry(manager, writer, clock):
    first = ok(send(manager), 201)

    clock.shift(-HOUR)

    assert ok(send(manager), 201)["id"] != first["id"]
