"""Which items in "Needs you" the board makes urgent, and the tasks that wait on them."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from messaging.models import Confirmation, Letter
from portal.actors import Actor
from portal.admin import registry
from portal.admin.queue import within_the_hour
from portal.refs import Kind
from tasks.models import Dependency, Task
from tasks.models.tasks import UNFINISHED
from tasks.selectors.tasks import whole_tasks

_TASKS = ["proposed-task", "task-to-review", "held-up-task", "parked-task"]
_NAMING_A_TASK = ["confirmation", "permission", "letter", "held-letter", "dead-letter"]
CONCERNS_PRIORITY_0 = _("It concerns a priority 0 task.")


def priority_0() -> QuerySet[Task]:
    return Task.objects.filter(priority=0, status__in=UNFINISHED)


def _is_or_holds_up_priority_0() -> Q:
    return (
        Q(priority=0)
        | Q(parent__in=priority_0())
        | Q(pk__in=Dependency.objects.filter(task__in=priority_0()).values("needs"))
    )


def _names_such_a_task() -> Q:
    """One of the item's own project: anyone may name another's task, and must not jump the queue by that."""
    ours = Q(project=OuterRef("project")) | Q(origin=OuterRef("project"))
    named = Task.objects.filter(ours, _is_or_holds_up_priority_0(), pk=OuterRef("task_id"), status__in=UNFINISHED)
    return Q(task_id__isnull=False) & Q(Exists(named))


URGENCIES = [
    registry.Urgency(
        why=CONCERNS_PRIORITY_0,
        when=dict.fromkeys(_TASKS, _is_or_holds_up_priority_0)
        | dict.fromkeys(_NAMING_A_TASK, _names_such_a_task)
        | {"schedule": lambda: Q(template__priority=0)},
    ),
    registry.Urgency(
        why=_("It is due within the hour."), when=dict.fromkeys(_TASKS, lambda: within_the_hour("deadline"))
    ),
]


def tasks_held_up(actor: Actor, items: list[Any]) -> Iterator[tuple[Any, str]]:
    """The task that an item names, and those that depend on that task or have it as a step."""
    about: dict[Any, int] = {item: item.pk for item in items if isinstance(item, Task)}
    about |= {item: item.task_id for item in items if isinstance(item, Confirmation | Letter) and item.task_id}
    seen, ids = whole_tasks(actor).filter(status__in=UNFINISHED).order_by("priority", "pk"), set(about.values())
    pairs = [
        *seen.filter(pk__in=ids).values_list("pk", "pk"),
        *seen.filter(subtasks__in=ids).values_list("subtasks", "pk"),
        *seen.filter(dependencies__needs__in=ids).values_list("dependencies__needs", "pk"),
    ]
    for item, task_id in about.items():
        for waiting in dict.fromkeys(waiting for held, waiting in pairs if held == task_id):
            if waiting != task_id or not isinstance(item, Task):
                yield item, Kind.TASK.ref(waiting)
