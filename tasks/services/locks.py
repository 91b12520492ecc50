"""The locks that the board's services take, inside their transaction."""

from portal.actors import Actor
from portal.db.transactions import take_advisory_lock
from tasks.models import Task
from tasks.selectors.tasks import get_task, with_parties


def lock_board() -> None:
    """Take this before any task's row. A move can reach other tasks through dependencies, in no fixed order."""
    take_advisory_lock("board")


def lock_task(actor: Actor, task_id: int) -> Task:
    lock_board()
    return get_task(actor, task_id, lock=True)


def lock_tasks(task_ids: list[int]) -> list[Task]:
    tasks = Task.objects.filter(pk__in=task_ids).order_by("pk")
    list(tasks.select_for_update(no_key=True).values_list("pk"))
    return list(with_parties(tasks))
