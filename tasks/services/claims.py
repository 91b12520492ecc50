"""Taking a task, keeping it and giving it back."""

from datetime import timedelta

from django.utils import timezone

from messaging.errors import NotClaimed
from messaging.services.hops import restart_count
from portal.actors import Actor
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.errors import Forbidden
from portal.models import Event, Project, Role
from portal.services import audit
from portal.services.pausing import claiming_role
from tasks import moves
from tasks.errors import AlreadyClaimed, AtCapacity, NotReady, Paused, not_holder, wrong_status
from tasks.hooks import check_claim
from tasks.models import Task, TaskStatus
from tasks.selectors.next_task import lock_next_task
from tasks.selectors.tasks import get_task, has_room
from tasks.services.notices import finish_announcements
from tasks.services.permissions import lock_for, require_may_make, require_plan_goes_on
from tasks.services.reservations import Reserved
from tasks.services.steps import make_move, set_status
from tasks.services.task_paths import hold_for_claim, lock_and_find_obstacle

LEASE_SECONDS = 3600


@write_transaction
def claim_next(*, actor: Actor, lease_seconds: int = LEASE_SECONDS, finish_notices: bool = False) -> Task | None:
    role = claiming_role(actor)
    if role.pause or not _reserve_capacity(role.project):
        return None
    while task := lock_next_task(actor):
        # An obstacle was reserved a moment ago, and the queues now leave its task out.
        if not lock_and_find_obstacle(task, role):
            return _hand_to(actor, role, task, lease_seconds, finish_notices)
    return None


@write_transaction
def claim_task(*, actor: Actor, task_id: int, lease_seconds: int = LEASE_SECONDS, finish_notices: bool = False) -> Task:
    role = claiming_role(actor)
    has_capacity = _reserve_capacity(role.project)
    task = get_task(actor, task_id, lock=True)
    if task.project_id != role.project_id:
        raise Forbidden(f"{task.ref} belongs to {task.project}, and only that project's roles claim it.")
    if task.holder:
        raise AlreadyClaimed(f"{task.holder} holds {task.ref}. Take another task.", holder=task.holder.address)
    if task.assignee not in (None, role):
        raise Forbidden(f"{task.ref} is assigned to {task.assignee}. Take another task.")
    if task.assignee is None and task.reviewer == role:
        raise Forbidden(f"You are to review {task.ref}, so another role must do it. Take another task.")
    if not task.is_ready:
        require_plan_goes_on(task)
        raise _not_ready(task)
    if pause := role.pause:
        raise Paused(pause.detail, paused=True, pause_reason=pause.reason or None)
    if not has_capacity:
        limit = role.project.max_active_tasks
        raise AtCapacity(f"{task.project} may hold {limit} at once. Wait for one to end.", max_active_tasks=limit)
    if held := lock_and_find_obstacle(task, role):
        raise Reserved(actor, held, task.paths, f"{task.ref} needs them. Take another task meanwhile.")
    return _hand_to(actor, role, task, lease_seconds, finish_notices)


@write_transaction
def extend_task(*, actor: Actor, task_id: int, attempt: int | None = None, lease_seconds: int | None = None) -> Task:
    task = get_task(actor, task_id, lock=True)
    require_may_make(moves.EXTEND, actor, task, attempt=attempt)
    if task.lapsed:
        raise NotClaimed(f"Your lease on {task.ref} ran out. Claim it again.", status=task.status)
    require_held(task)
    start_lease(task, lease_seconds or task.lease_seconds)
    task.save(update_fields=["lease_seconds", "lease_expires_at"])
    make_move(actor, task, moves.EXTEND)
    return task


@write_transaction
def release_task(*, actor: Actor, task_id: int, attempt: int | None = None) -> Task:
    task = lock_for(moves.RELEASE, actor, task_id, attempt=attempt)
    if task.status != TaskStatus.OPEN:  # A repeat is harmless: the first answer may have been lost.
        require_held(task)
        make_move(actor, task, moves.RELEASE)
    return task


def require_held(task: Task) -> None:
    if task.status == TaskStatus.OPEN:
        raise not_holder(task)
    if task.status != TaskStatus.IN_PROGRESS:
        raise wrong_status(task)


def start_lease(task: Task, seconds: int) -> None:
    task.lease_seconds, task.lease_expires_at = seconds, timezone.now() + timedelta(seconds=seconds)


def _reserve_capacity(project: Project) -> bool:
    """Whether the project is under `max_active_tasks`. The lock keeps that true until the commit."""
    if project.max_active_tasks is not None:
        take_advisory_lock(f"claims:{project.pk}")
    return has_room(project)


def _hand_to(actor: Actor, role: Role, task: Task, lease_seconds: int, finish_notices: bool) -> Task:
    check_claim(actor=actor, task=task)
    # Only new work from someone else restarts the circuit breaker's count, or a role could restart its own.
    if task.commissioner != role and not _claimed_before(role, task):
        restart_count(role)
    set_status(task, moves.CLAIM)
    task.worker, task.attempt, task.claimed_with = role, task.attempt + 1, actor.token_id
    start_lease(task, lease_seconds)
    claim = ["worker", "attempt", "claimed_with", "lease_seconds", "lease_expires_at"]
    task.save(update_fields=["status", "moved_at", "lapsed", "postponed_until", *claim])
    hold_for_claim(task, role)
    audit.record(actor=actor, verb=moves.CLAIM.verb, subject=task, attempt=task.attempt)
    if finish_notices:
        finish_announcements(actor, task)
    return task


def _claimed_before(role: Role, task: Task) -> bool:
    return task.attempt > 0 and Event.objects.filter(ref=task.ref, verb=moves.CLAIM.verb, actor=role.address).exists()


def _not_ready(task: Task) -> NotReady:
    if task.status != TaskStatus.OPEN:
        why = "a person has yet to approve it" if task.status == TaskStatus.PROPOSED else f"it is {task.status}"
        return NotReady(f"{task.ref} cannot be claimed: {why}.", status=task.status)
    if task.plan_unapproved:
        return NotReady(f"{task.ref} is a step of a task that a person has yet to approve.", status=task.status)
    if task.postponed_until and not task.waiting_on:
        start = task.postponed_until.isoformat().replace("+00:00", "Z")
        return NotReady(f"{task.ref} cannot be claimed before {start}.", status=task.status, not_before=start)
    unmet = [link.needs for link in task.dependencies.exclude(needs__status=TaskStatus.CLOSED).select_related("needs")]
    if not unmet:
        return NotReady(f"{task.ref} is about to be ready. Try again in a moment.", status=task.status, waiting_on=[])
    return NotReady(
        f"{task.ref} waits on {', '.join(one.ref for one in unmet)}. Take another task meanwhile.",
        status=task.status,
        waiting_on=[one.pk for one in unmet],
    )
