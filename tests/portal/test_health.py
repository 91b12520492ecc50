from django.db import connection

from portal.models import Heartbeat
from portal.monitoring import health


def stopped():
    return [sighting.process for sighting in health.stopped_processes()]


def test_a_process_counts_as_stopped_until_it_is_seen_and_after_a_silence(db, client, clock):
    assert stopped() == ["beat", "worker"]
    health.record_heartbeat(Heartbeat.Process.BEAT)
    clock.shift(60)
    health.record_heartbeat(Heartbeat.Process.WORKER)
    assert stopped() == []

    clock.shift(60)

    assert stopped() == ["beat"]
    response = client.get("/healthz")
    assert (response.status_code, response.json()["status"]) == (200, "degraded")


def test_health_is_503_when_the_database_cannot_answer(db, client):
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE portal_heartbeat")

    response = client.get("/healthz")

    assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
