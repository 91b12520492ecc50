"""Forgets what is older than a project's `retention_days`. Without that setting, nothing is ever forgotten."""

from datetime import datetime, timedelta
from functools import partial

from django.db.models import Q, QuerySet
from django.utils import timezone

from portal import audit
from portal.actors import SYSTEM
from portal.hooks import Hook
from portal.models import Event, Project
from portal.refs import Kind
from portal.transactions import in_batches


@Hook
def forget_before(project: Project, cutoff: datetime) -> None:
    """An app removes the project's finished rows from before the cutoff."""


def apply_retention() -> None:
    for project in Project.objects.filter(retention_days__isnull=False):
        cutoff = timezone.now() - timedelta(days=project.retention_days or 0)
        forget_before(project, cutoff)
        in_batches(partial(_forget_events, project, cutoff))()


def past_retention(rows: QuerySet, project: Project, cutoff: datetime, *, shared_with: str) -> QuerySet:
    """The project's old rows. One that a second project also sees stays until that one's period has passed too."""
    now = timezone.now()
    free = Q(**{shared_with: None})
    for pk, days in Project.objects.filter(retention_days__isnull=False).values_list("pk", "retention_days"):
        free |= Q(**{shared_with: pk}, created_at__lt=now - timedelta(days=days or 0))
    return rows.filter(free, project=project, created_at__lt=cutoff).order_by("pk")


def _forget_events(project: Project, cutoff: datetime, size: int) -> int:
    # A task is kept for ever, and its rows are its timeline.
    events = Event.objects.exclude(ref__startswith=Kind.TASK.value)
    old = list(past_retention(events, project, cutoff, shared_with="actor_project").values_list("pk", flat=True)[:size])
    if old:
        Event.objects.filter(pk__in=old).delete()
        audit.record(actor=SYSTEM, verb="pruned", subject=project, events=len(old))
    return len(old)
