"""The locks that the board's services take, inside their transaction. On SQLite one writer at a time does their job.

Each project's board has a lock. A move reaches other tasks through dependencies and steps, in no fixed order, so it
also takes the lock of every board that is linked to its own, directly or through others.

Name in a transaction's first call all that it will change. A later call for another board is safe too, but may
deadlock, which costs a second before `write_transaction` goes again.
"""

from collections.abc import Collection, Iterable

from django.db import connection, transaction
from django.db.models import QuerySet

from portal.actors import Actor
from portal.db.prepared import execute
from tasks.models import Task
from tasks.selectors.tasks import get_task, with_parties

# The ORM has neither recursive queries nor advisory locks.
_LINKED = """
    WITH RECURSIVE linked(id) AS (
        SELECT unnest(%s::bigint[] || ARRAY(SELECT project_id FROM tasks_task WHERE id = ANY(%s::bigint[])))
        UNION
        SELECT link.other_id FROM linked JOIN tasks_boardlink link ON link.project_id = linked.id
    )
    SELECT id, {} FROM (SELECT id FROM linked ORDER BY id) in_order
"""
_KEY = "hashtextextended('board:' || id, 0)"
_FIND = _LINKED.format("NULL")
_WAIT = _LINKED.format(f"pg_advisory_xact_lock({_KEY}) IS NOT NULL")
_TRY = _LINKED.format(f"pg_try_advisory_xact_lock({_KEY})")


def lock_boards(*project_ids: int, tasks: Iterable[int] = ()) -> None:
    """Those of these projects and of these tasks. Take them before any task's row."""
    _take(_WAIT, list(project_ids), list(tasks))


def lock_task(actor: Actor, task_id: int) -> Task:
    lock_boards(tasks=[task_id])
    return get_task(actor, task_id, lock=True)


def lock_tasks(task_ids: Collection[int]) -> list[Task]:
    """Their boards, then their rows."""
    if not task_ids:
        return []
    lock_boards(tasks=task_ids)
    tasks = Task.objects.filter(pk__in=task_ids).order_by("pk")
    list(tasks.select_for_update(no_key=True).values_list("pk"))
    return list(with_parties(tasks))


def lock_due(due: QuerySet, size: int) -> list[int]:
    """For a sweep over rows that have a `project`: the ids of up to `size`, locked with their boards.

    It never waits for one board while it holds another, or a busy project would hold up the rest. The rows of a board
    that is busy while others are free are left for a later batch.
    """
    ids = due.select_for_update(of=["self"], skip_locked=True, no_key=True).values_list("pk", flat=True)
    if connection.vendor != "postgresql":
        return list(ids[:size])
    projects = list(due.order_by("project_id").values_list("project_id", flat=True).distinct()[:size])
    found: list[int] = []
    busy: list[int] = []
    for project in projects:
        if not _take(_TRY, [project], []):
            busy.append(project)
        elif len(found := [*found, *ids.filter(project=project)[: size - len(found)]]) == size:
            break
    if projects and busy == projects:
        lock_boards(busy[0])
        return list(ids.filter(project=busy[0])[:size])
    return found


def _take(statement: str, project_ids: list[int], task_ids: list[int]) -> bool:
    """All of the linked boards or none. Once all are held, nobody else can link another to them."""
    if connection.vendor != "postgresql":
        return True
    while True:
        with transaction.atomic():
            held = dict(execute(statement, [project_ids, task_ids]))
            were_free = all(held.values())
            if were_free and all(board in held for board, _ in execute(_FIND, [project_ids, task_ids])):
                return True
            # A link may have been made while we waited. Let go of all, since they must be taken in order.
            transaction.set_rollback(True)
        if not were_free:
            return False
