"""What `/metrics` reports: this process's request times, and the queues that each app registers."""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import Count, Min, QuerySet
from django.utils import timezone
from prometheus_client import CollectorRegistry, Histogram, Metric, disable_created_metrics, generate_latest
from prometheus_client.core import GaugeMetricFamily

from portal.actors import Actor
from portal.extensions import ExtensionPoint
from portal.monitoring import health

disable_created_metrics()  # type: ignore[no-untyped-call]
_process = CollectorRegistry()
REQUEST_SECONDS = Histogram(
    "portal_request_seconds",
    "Time spent working on API requests. Time spent waiting is not counted.",
    ["method", "route", "status"],
    buckets=[0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5],
    registry=_process,
)


@ExtensionPoint
def gauges_for(actor: Actor) -> Iterable[Metric]:
    """An app's gauges, over the rows that this person may see."""
    raise NotImplementedError


def depths(name: str, meaning: str, rows: QuerySet, statuses: Iterable[str]) -> Metric:
    counts = dict.fromkeys(map(str, statuses), 0)
    counts.update(rows.filter(status__in=counts).order_by().values_list("status").annotate(Count("pk")))
    gauge = GaugeMetricFamily(name, meaning, labels=["status"])
    for status, count in counts.items():
        gauge.add_metric([status], count)
    return gauge


def age_of_oldest(name: str, meaning: str, rows: QuerySet) -> Metric:
    oldest: datetime | None = rows.aggregate(oldest=Min("created_at"))["oldest"]
    return GaugeMetricFamily(name, meaning, value=(timezone.now() - oldest).total_seconds() if oldest else 0)


class _Report:
    def __init__(self, actor: Actor) -> None:
        self.actor = actor

    def collect(self) -> Iterable[Metric]:
        yield from _process.collect()
        running = GaugeMetricFamily("portal_process_up", "Whether its heartbeat is recent.", labels=["process"])
        for sighting in health.sightings():
            running.add_metric([sighting.process.value], sighting.running)
        yield running
        for gauges in gauges_for(self.actor):
            yield from gauges


def report_for(actor: Actor) -> bytes:
    actor.require_person()
    return generate_latest(_Report(actor))
