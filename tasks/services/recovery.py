"""What the board does by itself when holders die, deadlines pass and roles are archived."""

from django.db.models import Exists, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from portal.actors import SYSTEM, Actor
from portal.db.transactions import in_batches
from portal.models import Role
from portal.services import audit
from portal.stored_text import stored
from tasks.models import Task, TaskStatus
from tasks.selectors.tasks import questions_holding_the_lease
from tasks.services.decisions import why_nobody_can_do
from tasks.services.lifecycle import alert, announce, people_of
from tasks.services.moves import block_for, lock_board, lock_tasks, lose_claim, move

PARKING_EXPIRY = 3
_HOLDER_ARCHIVED = stored(gettext_noop("Its holder, %(role)s, was archived."))


@in_batches
def recover_stale_tasks(size: int) -> int:
    expired = Task.objects.filter(status=TaskStatus.IN_PROGRESS, lease_expires_at__lte=timezone.now())
    tasks = _lock_batch(expired.exclude(Exists(questions_holding_the_lease())), size)
    for task in tasks:
        lose_claim(task)
        task.expiries += 1
        if task.expiries < PARKING_EXPIRY:
            move(SYSTEM, task, TaskStatus.OPEN, "expired", attempt=task.attempt)
            task.lapsed = True
            announce(SYSTEM, task, "expired")
        else:
            move(SYSTEM, task, TaskStatus.BLOCKED, "parked", attempt=task.attempt)
            task.parked = True
            task.blocked_reason = (
                f"Its lease ran out {PARKING_EXPIRY} times, so it is parked until a person unblocks it."
            )
            announce(SYSTEM, task, "blocked", fact=task.blocked_reason, knowing=[people_of(task)])
            alert(SYSTEM, task, "parked")
        task.save(update_fields=["lapsed", "parked", "blocked_reason"])
    return len(tasks)


@in_batches
def announce_overdue_tasks(size: int) -> int:
    tasks = _lock_batch(Task.objects.filter(overdue_notice_at__lte=timezone.now()), size)
    for task in tasks:
        task.overdue_notice_at = None
        task.save(update_fields=["overdue_notice_at"])
        audit.record(actor=SYSTEM, verb="overdue", subject=task)
        announce(SYSTEM, task, "overdue")
    return len(tasks)


def block_tasks_of(*, actor: Actor, roles: list[Role]) -> None:
    """Work that is already handed in stays with its reviewer."""
    lock_board()
    gone = {role.project_id for role in roles if role.project.archived}
    theirs = Q(assignee__in=roles) | Q(worker__in=roles, status=TaskStatus.IN_PROGRESS) | Q(project__in=gone)
    stranded = Task.objects.filter(theirs, status__in=[TaskStatus.PROPOSED, TaskStatus.OPEN, TaskStatus.IN_PROGRESS])
    for task in lock_tasks(list(stranded.values_list("pk", flat=True))):
        block_for(task, why_nobody_can_do(task) or _HOLDER_ARCHIVED % {"role": task.worker})


def _lock_batch(due: QuerySet[Task], size: int) -> list[Task]:
    lock_board()
    return lock_tasks(list(due.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True)[:size]))
