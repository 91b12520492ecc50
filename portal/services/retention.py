"""Forgets what is older than a project's `retention_days`. Without that setting, nothing is ever forgotten."""

from datetime import datetime, timedelta
from functools import partial

from django.db.models import DurationField, ExpressionWrapper, IntegerField, Q, QuerySet, Value
from django.db.models.functions import Cast
from django.utils import timezone

from portal.actors import SYSTEM
from portal.db.turns import for_each_batch
from portal.extensions import ExtensionPoint
from portal.models import Event, Project
from portal.refs import Kind
from portal.services import audit


@ExtensionPoint
def forget_before(project: Project, cutoff: datetime) -> None:
    """An app removes the project's finished rows from before the cutoff."""


def apply_retention() -> None:
    for project in Project.objects.filter(retention_days__isnull=False):
        cutoff = timezone.now() - timedelta(days=project.retention_days or 0)
        forget_before(project, cutoff)
        # A task is kept for ever, and its rows are its timeline.
        events = Event.objects.exclude(ref__startswith=Kind.TASK.value)
        old = past_retention(events, project, cutoff, shared_with="actor_project")
        for_each_batch(old, partial(_forget_events, project))


def past_retention(rows: QuerySet, project: Project, cutoff: datetime, *, shared_with: str) -> QuerySet:
    """The project's old rows. One that a second project also sees stays until that one's period has passed too."""
    days = Cast(f"{shared_with}__retention_days", IntegerField())  # On SQLite, Django multiplies no other kind.
    period = ExpressionWrapper(days * timedelta(days=1), DurationField())
    free = Q(**{shared_with: None}) | Q(created_at__lt=Value(timezone.now()) - period)
    return rows.filter(free, project=project, created_at__lt=cutoff)


def _forget_events(project: Project, pks: list[int]) -> None:
    Event.objects.filter(pk__in=pks).delete()
    audit.record(actor=SYSTEM, verb="pruned", subject=project, events=len(pks))
