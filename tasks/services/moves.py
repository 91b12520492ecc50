"""The steps that the board's services share. Each runs inside its caller's transaction."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from portal import limits
from portal.actors import SYSTEM, Actor
from portal.db import wakeups
from portal.db.transactions import take_advisory_lock
from portal.errors import Forbidden, HubOnly
from portal.services import audit
from portal.stored_text import stored
from portal.text.checks import require_text
from tasks.errors import RevisionRequired, StaleRevision
from tasks.hooks import task_ended
from tasks.models import LostClaim, Remark, Task, TaskStatus
from tasks.models.tasks import UNFINISHED, board_topic, review_topic
from tasks.selectors.tasks import get_task, with_parties
from tasks.services.lifecycle import alert, announce

_NEEDS_CANCELLED = stored(
    gettext_noop("It depends on %(ref)s, which was cancelled. Unblocking it drops that dependency.")
)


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


def lock_to_steer(actor: Actor, task_id: int) -> Task:
    """For its commissioner, its project's lead or a person."""
    task = lock_task(actor, task_id)
    if role := actor.role:
        require_not_member(actor)
        if role != task.commissioner and not (role.is_lead and role.project_id == task.project_id):
            raise Forbidden(
                f"Only the commissioner of {task.ref}, {task.project.lead.address} or a person can do this. "
                "Write to one of them."
            )
    return task


def require_not_member(actor: Actor) -> None:
    if actor.role and actor.role.is_member:
        hub = actor.role.project.lead.address
        raise HubOnly(f"In a hub team only the hub gives out and steers tasks. Write to {hub}.", hub=hub)


def require_revision(task: Task, revision: int | None, *, to_approve: bool = False) -> None:
    """A decision holds only for the wording that its maker read."""
    if revision is None and to_approve and task.reworded_by_agent:
        raise RevisionRequired(
            _("An agent has reworded %(ref)s. Read it again, and send the `revision` that you read.")
            % {"ref": task.ref}
        )
    if revision not in (None, task.revision):
        raise StaleRevision(
            _("%(ref)s was reworded after you read it, so nothing was changed. Read it again.") % {"ref": task.ref}
        )


def move(actor: Actor, task: Task, status: TaskStatus, verb: str, **detail: Any) -> None:
    frees_a_place = task.status == TaskStatus.IN_PROGRESS and task.project.max_active_tasks is not None
    if task.worker and (task.holder or task.lapsed) and actor.role != task.worker:
        LostClaim.objects.create(task=task, role=task.worker, attempt=task.attempt, cause=verb)
    task.move_to(status)
    task.save_state()
    audit.record(actor=actor, verb=verb, subject=task, **detail)
    if task.is_ready or frees_a_place:
        wakeups.publish(board_topic(task.project_id))
    wake_reviewer(task)
    if status == TaskStatus.PROPOSED:
        alert(actor, task, "proposed")


def wake_reviewer(task: Task) -> None:
    if task.status == TaskStatus.SUBMITTED and task.commissioner_id:
        wakeups.publish(review_topic(task.commissioner_id))


def lose_claim(task: Task) -> None:
    """Call it before a move that its holder, if it has one, did not ask for."""
    if task.status == TaskStatus.IN_PROGRESS:
        task.lost_attempt = task.lost_attempt or task.attempt


def remark(actor: Actor, task: Task, action: str, field: str, text: str, *, required: bool = False) -> None:
    require_text(field, text, limit=limits.FEEDBACK_CHARS, blank=not required)
    if text.strip():
        Remark.objects.create(
            task=task, action=action, author=actor.role, person=actor.user, attempt=task.attempt, text=text
        )


def block_for(task: Task, reason: str, *, words: str = "", speaker: Actor | None = None) -> None:
    """The portal blocks a task that cannot go on. One that is blocked already gains the further reason."""
    if task.status == TaskStatus.BLOCKED:
        audit.record(actor=SYSTEM, verb="blocked", subject=task)
    else:
        lose_claim(task)
        move(SYSTEM, task, TaskStatus.BLOCKED, "blocked")
    task.blocked_reason = f"{task.blocked_reason} {reason}".strip()
    task.save(update_fields=["blocked_reason"])
    announce(SYSTEM, task, "blocked", fact=reason, words=words, speaker=speaker)


def close(actor: Actor, task: Task, verb: str, *, words: str) -> None:
    move(actor, task, TaskStatus.CLOSED, verb)
    announce(actor, task, "closed", words=words)
    for dependent in _lock_dependents(task):
        dependent.waiting_on -= 1
        dependent.save(update_fields=["waiting_on"])
        if dependent.is_ready:
            audit.record(actor=SYSTEM, verb="readied", subject=dependent)
            announce(SYSTEM, dependent, "ready")
            wakeups.publish(board_topic(dependent.project_id))
    task_ended(actor=actor, task=task)


def cancel(actor: Actor, task: Task, verb: str, *, field: str, words: str) -> None:
    remark(actor, task, verb, field, words)
    lose_claim(task)
    move(actor, task, TaskStatus.CANCELLED, verb)
    announce(actor, task, "cancelled", words=words)
    for dependent in _lock_dependents(task):
        remark(actor, dependent, "blocked", field, words)
        reason = _NEEDS_CANCELLED % {"ref": task.ref}
        block_for(dependent, reason, words=words, speaker=actor)
    task_ended(actor=actor, task=task)


def _lock_dependents(task: Task) -> list[Task]:
    waiting = task.dependents.values_list("task_id", "task__status")
    return lock_tasks([pk for pk, status in waiting if status in UNFINISHED])
