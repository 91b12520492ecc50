"""How far a plan has come."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db.models import Count, Q

from portal.actors import Actor
from tasks.models import Task, TaskStatus
from tasks.selectors.tasks import tasks_visible_to


class Progress(NamedTuple):
    """Cancelled steps do not count."""

    closed: int
    total: int


def progress_of(statuses: Iterable[str]) -> Progress:
    counted = [status for status in statuses if status != TaskStatus.CANCELLED]
    return Progress(counted.count(TaskStatus.CLOSED), len(counted))


def load_progress(actor: Actor, tasks: Sequence[Task]) -> None:
    """Sets `progress` on those that have steps which the actor may know of, in one query."""
    steps = tasks_visible_to(actor).filter(parent__in=tasks).exclude(status=TaskStatus.CANCELLED)
    counts = steps.values_list("parent").annotate(n=Count("pk", filter=Q(status=TaskStatus.CLOSED)), total=Count("*"))
    found = {parent: Progress(closed, total) for parent, closed, total in counts}
    for task in tasks:
        vars(task)["progress"] = found.get(task.pk)
