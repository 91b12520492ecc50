from collections.abc import Iterator

from prometheus_client import Metric

from portal.actors import Actor
from portal.monitoring.metrics import depths
from tasks.models import TaskStatus
from tasks.selectors.tasks import whole_tasks


def gauges(actor: Actor) -> Iterator[Metric]:
    unfinished = [status for status in TaskStatus if status not in (TaskStatus.CLOSED, TaskStatus.CANCELLED)]
    yield depths("portal_tasks", "Unfinished tasks.", whole_tasks(actor), unfinished)
