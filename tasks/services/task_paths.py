"""A task's `paths`, from its making to its end. Each step runs inside its caller's transaction."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from portal.actors import Actor
from portal.db import wakeups
from portal.db.prepared import AnyRow, Slot
from portal.models import Role
from tasks.models import Reservation, Task, TaskStatus, WantedKey
from tasks.models.tasks import board_topic
from tasks.paths import keys_wanted
from tasks.selectors.reservations import held_against, in_the_way_of, lineage_of
from tasks.services.reservations import LEASE_SECONDS, Reserved, end_reservations, hold, lock_paths

_KEEPING = (TaskStatus.IN_PROGRESS, TaskStatus.SUBMITTED)


def note_wanted(task: Task) -> None:
    lineage, keys = lineage_of(task), keys_wanted(task.project_id, task.paths)
    WantedKey.objects.bulk_create(WantedKey(task=task, digest=key, lineage=lineage) for key in keys)


def lock_and_find_obstacle(task: Task, role: Role) -> Reservation | None:
    """With none, the task's paths stay free for this role until the commit."""
    if not task.paths:
        return None
    lock_paths(task.project_id)
    return in_the_way_of(task, role.pk)


def hold_for_claim(task: Task, role: Role) -> None:
    if task.attempt > 1:  # Work that was returned has kept its paths.
        end_reservations(_of(task).filter(by_claim=True))
        end_reservations(_of(task).exclude(lineage="").exclude(role=role))
    if task.paths:
        hold(role, task.paths, task, by_claim=True)


def follow_edit(actor: Actor, task: Task) -> None:
    """Its paths have changed. Work that is held or handed in takes the new ones, or the edit is refused."""
    WantedKey.objects.filter(task=task).delete()
    note_wanted(task)
    lock_paths(task.project_id)
    end_reservations(_of(task).filter(by_claim=True))
    if task.paths and task.worker and task.status in _KEEPING:
        if held := in_the_way_of(task, task.worker.pk):
            raise Reserved(actor, held, task.paths, f"{task.ref} was not changed.")
        hold(task.worker, task.paths, task, by_claim=True)


def follow_move(task: Task, was: str) -> None:
    """Work that is handed in keeps its paths, because until it is closed nobody else has its change."""
    if task.is_finished:
        if _holds_paths(task=task.pk):
            end_reservations(_of(task))
        if task.paths:
            WantedKey.objects.filter(task=task).delete()
    elif was == TaskStatus.IN_PROGRESS and task.status not in _KEEPING:
        end_reservations(_of(task).filter(role=task.worker))
    elif was == TaskStatus.SUBMITTED:
        # Returned. Its worker has a while to take it up again, and no longer, since it may be gone.
        until = timezone.now() + timedelta(seconds=LEASE_SECONDS)
        if _of(task).filter(ended_at=None, expires_at=None).update(expires_at=until):
            wakeups.publish(board_topic(task.project_id))
    elif was == TaskStatus.OPEN and task.status == TaskStatus.SUBMITTED and task.paths and task.worker:
        # Handed in after its lease ran out.
        lock_paths(task.project_id)
        if not held_against(task.worker, task.paths).exists():
            hold(task.worker, task.paths, task, by_claim=True)


@AnyRow
def _holds_paths() -> QuerySet[Reservation]:
    return Reservation.objects.filter(task=Slot("task"), ended_at=None)


def _of(task: Task) -> QuerySet[Reservation]:
    return Reservation.objects.filter(task=task)
