"""Handed-in work that waits for a runner: to report its change, or to land it."""

from django.db.models import F, Q, QuerySet

from portal.actors import Actor
from portal.models import Role
from tasks.models import Report, TaskStatus
from tasks.models.tasks import UNFINISHED
from tasks.selectors.tasks import whole_tasks


def waiting_for_runner_of(role: Role, condition: Q) -> QuerySet[Report]:
    """The latest reports of the role's submitted tasks, oldest first."""
    handed_in = Q(task__worker=role, task__status=TaskStatus.SUBMITTED, attempt=F("task__attempt"))
    reports = Report.objects.filter(handed_in, condition).select_related("task")
    return reports.defer("content", "task__description", "task__done_when").order_by("task__moved_at", "task_id")


def to_report(role: Role) -> QuerySet[Report]:
    return waiting_for_runner_of(role, Q(task__change_pending=True))


def to_land(role: Role) -> QuerySet[Report]:
    return waiting_for_runner_of(role, Q(task__landing=True))


def ended_among(actor: Actor, task_ids: set[int]) -> list[int]:
    """One that the actor cannot see counts too, so the answer says nothing of it."""
    going_on = whole_tasks(actor).filter(pk__in=task_ids, status__in=UNFINISHED)
    return sorted(task_ids - set(going_on.values_list("pk", flat=True)))
