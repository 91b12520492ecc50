from collections.abc import Iterator

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from portal.actors import Actor
from portal.monitoring.metrics import depths
from runs.models import RunStatus
from runs.selectors.budgets import day_began, spending_from, sums
from runs.selectors.runs import runs_visible_to


def gauges(actor: Actor) -> Iterator[Metric]:
    runs = runs_visible_to(actor)
    unended = runs.filter(status=RunStatus.RUNNING) | runs.filter(to_resume=True)
    yield depths(
        "portal_runs", "Runs that are live, or wait to go on.", unended, [RunStatus.RUNNING, RunStatus.WAITING]
    )

    today = runs.filter(started_at__gte=day_began())
    yield depths("portal_runs_today", "Runs that started today, in UTC.", today, list(RunStatus))
    spent = spending_from(today.aggregate(**sums()))
    for name, value in (("tokens", spent.tokens), ("usd", spent.usd)):
        if value is not None:  # Unknown is not 0.
            yield GaugeMetricFamily(f"portal_run_{name}_today", "What today's runs reported.", float(value))
