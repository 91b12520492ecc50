"""Handed-in work that waits for a runner: to report its change, or to land it."""

from django.db.models import F, Q, QuerySet

from portal.models import Role
from tasks.models import Report, TaskStatus


def waiting_for_runner_of(role: Role, condition: Q) -> QuerySet[Report]:
    """The latest reports of the role's submitted tasks, oldest first."""
    handed_in = Q(task__worker=role, task__status=TaskStatus.SUBMITTED, attempt=F("task__attempt"))
    reports = Report.objects.filter(handed_in, condition).select_related("task")
    return reports.defer("content", "task__description", "task__done_when").order_by("task__moved_at", "task_id")


def to_report(role: Role) -> QuerySet[Report]:
    return waiting_for_runner_of(role, Q(task__change_pending=True))


def to_land(role: Role) -> QuerySet[Report]:
    return waiting_for_runner_of(role, Q(task__landing=True))
