"""What the board adds to Activity."""

from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from portal.admin import charts
from portal.admin.periods import Window
from tasks.models import Task, TaskStatus

_LATEST = 6


def _ended(window: Window, *statuses: TaskStatus) -> QuerySet[Task]:
    """A finished task never moves again, so its last move is when it ended."""
    return window.rows(Task.objects.filter(status__in=statuses), "project", "origin", at="moved_at")


def closed(window: Window) -> dict[str, Any]:
    statuses = [TaskStatus.CLOSED, TaskStatus.CANCELLED]
    done, cancelled = window.count(_ended(window, *statuses), "status", statuses, at="moved_at")
    return {
        "total": charts.in_figures(sum(done)),
        "chart": charts.bars(window, {_("Closed tasks"): done, _("Cancelled tasks"): cancelled}),
    }


def latest_closed(window: Window) -> dict[str, Any]:
    tasks = _ended(window, TaskStatus.CLOSED).select_related("worker__project").order_by("-moved_at")
    return {"tasks": list(tasks[:_LATEST])}
