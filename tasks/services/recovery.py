"""What the board does by itself when holders die and deadlines pass."""

from django.db.models import Exists, QuerySet
from django.utils import timezone

from portal.actors import SYSTEM
from portal.db import wakeups
from portal.db.turns import in_batches
from tasks import blocked_reasons, moves
from tasks.models import Task, TaskStatus
from tasks.models.tasks import board_topic
from tasks.selectors.tasks import questions_holding_the_lease, waits_for_steps
from tasks.services.lifecycle import alert, announce, people_of
from tasks.services.locks import lock_due, lock_tasks
from tasks.services.steps import make_move, mark_claim_lost, record_move

PARKING_EXPIRY = 3


@in_batches
def recover_stale_tasks(size: int) -> int:
    expired = Task.objects.filter(status=TaskStatus.IN_PROGRESS, lease_expires_at__lte=timezone.now())
    tasks = _lock_batch(expired.exclude(Exists(questions_holding_the_lease()) | waits_for_steps()), size)
    for task in tasks:
        expire_task(task)
    return len(tasks)


def expire_task(task: Task) -> None:
    mark_claim_lost(task)
    task.expiries += 1
    if task.expiries < PARKING_EXPIRY:
        make_move(SYSTEM, task, moves.EXPIRE, attempt=task.attempt)
        task.lapsed = True
    else:
        record_move(SYSTEM, task, moves.PARK, attempt=task.attempt)
        task.parked, task.blocked_reasons = True, [blocked_reasons.PARKED(count=PARKING_EXPIRY)]
        announce(SYSTEM, task, moves.PARK.event, fact=task.blocked_reason, already_told=[people_of(task)])
        alert(SYSTEM, task, "parked")
    task.save(update_fields=["lapsed", "parked", "blocked_reasons"])


@in_batches
def announce_overdue_tasks(size: int) -> int:
    tasks = _lock_batch(Task.objects.filter(overdue_notice_at__lte=timezone.now()), size)
    for task in tasks:
        task.overdue_notice_at = None
        task.save(update_fields=["overdue_notice_at"])
        make_move(SYSTEM, task, moves.BECOME_OVERDUE)
    return len(tasks)


@in_batches
def offer_postponed_tasks(size: int) -> int:
    tasks = _lock_batch(Task.objects.filter(postponed_until__lte=timezone.now()), size)
    for task in tasks:
        task.postponed_until = None
        task.save(update_fields=["postponed_until"])
        if task.is_ready:
            make_move(SYSTEM, task, moves.BECOME_DUE)
            wakeups.publish(board_topic(task.project_id))
    return len(tasks)


def _lock_batch(due: QuerySet[Task], size: int) -> list[Task]:
    return lock_tasks(lock_due(due, size))
