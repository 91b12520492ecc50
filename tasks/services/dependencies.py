"""What a task waits on. Callers hold the boards' locks, so two edits cannot each add half of a cycle."""

from collections import defaultdict, deque
from collections.abc import Collection

from django.db import connection
from django.utils.translation import gettext as _

from portal import limits
from portal.actors import Actor
from portal.errors import Invalid
from portal.refs import Kind
from tasks.errors import DependencyCycle
from tasks.models import Dependency, Task, TaskStatus
from tasks.models.tasks import UNFINISHED
from tasks.selectors.tasks import tasks_visible_to, whole_tasks
from tasks.services.links import link_boards

_SHOWN_STEPS = 12
# The ORM has no recursive queries, and one query per link would make a long chain slow.
# A task is waited on by its dependents and by its parent. PostgreSQL allows one recursive term, hence `way`.
_LINKS_BEHIND = """
    WITH RECURSIVE waiting(id) AS (
        SELECT CAST(%s AS bigint)
        UNION
        SELECT CASE WHEN way.upwards = 1 THEN task.parent_id ELSE link.task_id END
        FROM waiting JOIN tasks_task task ON task.id = waiting.id
        LEFT JOIN tasks_dependency link ON link.needs_id = waiting.id
        CROSS JOIN (SELECT 0 AS upwards UNION ALL SELECT 1) way
    )
    SELECT link.task_id, link.needs_id FROM waiting JOIN tasks_dependency link ON link.needs_id = waiting.id
    UNION ALL
    SELECT task.parent_id, task.id FROM waiting JOIN tasks_task task ON task.id = waiting.id
"""


def require_few_dependencies(wanted: Collection[int]) -> None:
    if len(set(wanted)) > limits.DEPENDENCIES:
        message = _("A task depends on at most %(limit)s others.") % {"limit": limits.DEPENDENCIES}
        raise Invalid.field("depends_on", message)


def require_awaitable(actor: Actor, wanted: Collection[int], *, had: Collection[int] = ()) -> None:
    if not (added := set(wanted) - set(had)):
        return
    statuses = dict(tasks_visible_to(actor).filter(pk__in=added).values_list("pk", "status"))
    for pk in sorted(added):
        ref = {"ref": Kind.TASK.ref(pk)}
        if pk not in statuses:
            raise Invalid.field("depends_on", _("There is no task %(ref)s that you can see.") % ref)
        if statuses[pk] == TaskStatus.CANCELLED:
            raise Invalid.field("depends_on", _("%(ref)s was cancelled, so waiting for it would never end.") % ref)


def set_dependencies(task: Task, wanted: Collection[int], *, had: Collection[int] = ()) -> None:
    """Replace the task's dependencies and recount `waiting_on`. The caller saves the task."""
    if added := set(wanted) - set(had):
        unfinished = Task.objects.filter(pk__in=added, status__in=UNFINISHED)
        link_boards(task.project_id, unfinished.values_list("project", flat=True))
        _require_no_cycle(task, added)
    task.dependencies.filter(needs__in=set(had) - set(wanted)).delete()
    Dependency.objects.bulk_create(Dependency(task=task, needs_id=pk) for pk in sorted(added))
    _recount(task)


def mark_unseen(actor: Actor, task: Task, added: Collection[int]) -> None:
    """Or a lead could point another's task at any work that its commissioner sees, and claim it to read the result."""
    if (actor.role, actor.user) != (task.commissioner, task.person):
        seen = whole_tasks(actor).filter(pk__in=added)
        task.dependencies.filter(needs__in=added).exclude(needs__in=seen).update(added_unseen=True)


def drop_cancelled(task: Task, *, but: Collection[int]) -> None:
    task.dependencies.filter(needs__status=TaskStatus.CANCELLED).exclude(needs__in=but).delete()
    _recount(task)


def _recount(task: Task) -> None:
    task.waiting_on = task.dependencies.exclude(needs__status=TaskStatus.CLOSED).count()


def _require_no_cycle(task: Task, added: set[int]) -> None:
    """Walk outwards through what waits on the task. That is unfinished work, however long the board's history is."""
    waiting_for: dict[int, list[int]] = defaultdict(list)
    with connection.cursor() as cursor:
        cursor.execute(_LINKS_BEHIND, [task.pk])
        for waiter, needed in cursor.fetchall():
            if waiter:
                waiting_for[needed].append(waiter)
    towards_task = {task.pk: task.pk}
    queue = deque([task.pk])
    while queue:
        current = queue.popleft()
        if current in added:
            path = [task.pk, current]
            while path[-1] != task.pk:
                path.append(towards_task[path[-1]])
            raise _cycle(path)
        for waiter in waiting_for[current]:
            if waiter not in towards_task:
                towards_task[waiter] = current
                queue.append(waiter)


def _cycle(path: list[int]) -> DependencyCycle:
    refs = [Kind.TASK.ref(pk) for pk in path]
    shown = refs if len(refs) <= _SHOWN_STEPS else [*refs[: _SHOWN_STEPS - 2], "…", *refs[-2:]]
    detail = _("These tasks would wait on each other for ever: %(path)s. Remove one of the links.")
    detail %= {"path": " → ".join(shown)}
    if Task.objects.filter(pk__in=path[-_SHOWN_STEPS:], parent__in=path[-_SHOWN_STEPS:]).exists():
        detail += " " + _("A task waits on its steps, so a step cannot depend on a task above it.")
    return DependencyCycle(detail, path=path)
