"""Which items in "Needs you" hold a live agent, or keep a role from a priority 0 task."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Case, Exists, OuterRef, Q, When
from django.utils.translation import gettext_lazy as _

from portal.actors import Actor
from portal.admin import registry
from portal.refs import Kind
from runs.models import BudgetStop, PermissionCall, Run, RunnerState, RunStatus
from tasks.admin.urgency import CONCERNS_PRIORITY_0, priority_0
from tasks.models import TaskStatus

_TO_WORK_ON = Q(status__in=[TaskStatus.OPEN, TaskStatus.IN_PROGRESS])
_TAKER = Case(When(status=TaskStatus.IN_PROGRESS, then="worker"), default="assignee")


def _asked_in_a_live_run() -> Q:
    live = Run.objects.filter(status=RunStatus.RUNNING)
    # The first part is worked out once, and spares most rows the second.
    since = live.filter(role=OuterRef("asker"), started_at__lte=OuterRef("created_at"))
    return Q(asker__in=live.values("role")) & Q(Exists(since))


def _awaited_by_a_live_run() -> Q:
    calls = PermissionCall.objects.filter(run__status=RunStatus.RUNNING, request__isnull=False)
    return Q(pk__in=calls.values("request"))


def _keeps_from_priority_0(project: str) -> Q:
    """An item with no role holds the whole project, and a task with no taker is for any of its roles."""
    tasks = priority_0().filter(_TO_WORK_ON, project=OuterRef(project)).alias(taker=_TAKER)
    its = tasks.filter(Q(taker=OuterRef("role")) | Q(taker=None))
    return Q(Exists(its)) | (Q(role=None) & Q(Exists(tasks)))


URGENCIES = [
    registry.Urgency(
        why=_("A running agent is waiting for it."),
        when={"confirmation": _asked_in_a_live_run, "permission": _awaited_by_a_live_run},
    ),
    registry.Urgency(
        why=CONCERNS_PRIORITY_0,
        when=dict.fromkeys(["paused-role", "no-runner"], lambda: _keeps_from_priority_0("role__project"))
        | {"budget": lambda: _keeps_from_priority_0("project")},
    ),
]


def tasks_of_roles(actor: Actor, items: list[Any]) -> Iterator[tuple[Any, str]]:
    projects: dict[Any, int] = {item: item.project_id for item in items if isinstance(item, BudgetStop)}
    projects |= {item: item.role.project_id for item in items if isinstance(item, RunnerState)}
    waiting = priority_0().filter(_TO_WORK_ON, project__in=projects.values()).order_by("pk")
    tasks = list(waiting.values_list("pk", "project", _TAKER))
    for item, project in projects.items():
        for pk, home, taker in tasks:
            if home == project and (item.role_id is None or taker in (None, item.role_id)):
                yield item, Kind.TASK.ref(pk)
