"""What others decide about a task: approve or reject, accept or return, unblock, cancel.

Repeating a decision changes nothing and is no error, since the first answer may have been lost.
"""

from collections.abc import Iterable

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from messaging.services.hops import restart_count
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.errors import Forbidden, PersonRequired, StaleClaim
from portal.models import Event, Role
from portal.stored_text import stored
from tasks.errors import NobodyToDoIt, wrong_status
from tasks.models import Review, Task, TaskStatus
from tasks.selectors.tasks import reviewing_role
from tasks.services import moves
from tasks.services.dependencies import drop_cancelled
from tasks.services.lifecycle import announce
from tasks.services.moves import lock_task, lock_to_steer, move, remark, require_revision
from tasks.services.notices import finish_announcements

_PROJECT_ARCHIVED = stored(gettext_noop("Its project, %(project)s, was archived."))
_ASSIGNEE_ARCHIVED = stored(
    gettext_noop("Its assignee, %(role)s, was archived. Give it to another role, then unblock it.")
)


@write_transaction
def approve_task(*, actor: Actor, task_id: int, feedback: str = "", revision: int | None = None) -> Task:
    actor.require_person()
    task = lock_task(actor, task_id)
    if task.approved_by_id and task.status != TaskStatus.CANCELLED:
        return task
    if task.status != TaskStatus.PROPOSED:
        raise wrong_status(task)
    require_revision(task, revision, to_approve=True)
    open_proposed(actor, task, feedback=feedback)
    return task


def open_proposed(actor: Actor, task: Task, *, feedback: str, knowing: Iterable[Role] = (), **detail: str) -> None:
    task.approved_by = actor.require_person()
    remark(actor, task, "approved", "feedback", feedback)
    move(actor, task, TaskStatus.OPEN, "approved", revision=task.revision, **detail)
    announce(actor, task, "ready" if task.is_ready else "created", "approved", words=feedback, knowing=knowing)


@write_transaction
def reject_task(*, actor: Actor, task_id: int, feedback: str = "") -> Task:
    actor.require_person()
    task = lock_task(actor, task_id)
    if task.status == TaskStatus.PROPOSED:
        moves.cancel(actor, task, "rejected", field="feedback", words=feedback)
    elif not (task.status == TaskStatus.CANCELLED and task.needs_approval):
        raise wrong_status(task)
    return task


@write_transaction
def accept_task(
    *,
    actor: Actor,
    task_id: int,
    feedback: str = "",
    attempt: int | None = None,
    revision: int | None = None,
    finish_notices: bool = False,
) -> Task:
    task = _lock_to_review(actor, task_id, attempt)
    if finish_notices:
        finish_announcements(actor, task)
    if task.status == TaskStatus.SUBMITTED:
        require_revision(task, revision)
        remark(actor, task, "accepted", "feedback", feedback)
        moves.close(actor, task, "accepted", words=feedback)
        if actor.role:
            restart_count(actor.role)
    elif task.status != TaskStatus.CLOSED:
        raise wrong_status(task)
    return task


@write_transaction
def return_task(
    *, actor: Actor, task_id: int, feedback: str, attempt: int | None = None, finish_notices: bool = False
) -> Task:
    task = _lock_to_review(actor, task_id, attempt)
    if task.status != TaskStatus.SUBMITTED:
        if task.remarks.filter(action="returned", attempt=task.attempt, text=feedback).exists():
            return task
        raise wrong_status(task)
    if finish_notices:
        finish_announcements(actor, task)
    remark(actor, task, "returned", "feedback", feedback, required=True)
    task.assignee = task.worker
    move(actor, task, TaskStatus.OPEN, "returned")
    announce(actor, task, "returned", words=feedback)
    if reason := why_nobody_can_do(task):
        moves.block_for(task, reason)
    return task


@write_transaction
def unblock_task(*, actor: Actor, task_id: int, note: str = "") -> Task:
    task = lock_to_steer(actor, task_id)
    if task.status != TaskStatus.BLOCKED:
        if not task.is_finished and Event.objects.filter(ref=task.ref, verb="unblocked").exists():
            return task
        raise wrong_status(task)
    if task.parked:
        if actor.user is None:
            raise PersonRequired(
                f"{task.ref} is parked because its leases keep running out. Only a person unblocks it."
            )
        task.expiries = 0
    if why_nobody_can_do(task):
        advice = _("%(name)s is archived. Restore it, give the task to another role, or cancel the task.")
        raise NobodyToDoIt(advice % {"name": task.project if task.project.archived else task.assignee})
    remark(actor, task, "unblocked", "note", note)
    drop_cancelled(task)
    move(actor, task, TaskStatus.PROPOSED if task.needs_approval else TaskStatus.OPEN, "unblocked")
    announce(actor, task, "unblocked", *(["ready"] if task.is_ready else []), words=note)
    return task


@write_transaction
def cancel_task(*, actor: Actor, task_id: int, reason: str = "") -> Task:
    task = lock_to_steer(actor, task_id)
    if task.status == TaskStatus.CLOSED:
        raise wrong_status(task)
    if task.status != TaskStatus.CANCELLED:
        moves.cancel(actor, task, "cancelled", field="reason", words=reason)
    return task


def why_nobody_can_do(task: Task) -> str:
    if task.project.archived:
        return _PROJECT_ARCHIVED % {"project": task.project}
    if task.assignee and task.assignee.archived:
        return _ASSIGNEE_ARCHIVED % {"role": task.assignee}
    return ""


def _lock_to_review(actor: Actor, task_id: int, attempt: int | None) -> Task:
    task = lock_task(actor, task_id)
    if actor.role:
        if actor.role != task.commissioner:
            raise Forbidden(f"Only the reviewer of {task.ref} or a person accepts or returns it.")
        handed_in = task.status == TaskStatus.SUBMITTED
        if task.review == Review.HUMAN or task.worker == actor.role or (handed_in and not reviewing_role(task)):
            raise PersonRequired(f"A person reviews {task.ref}, and finds it in their queue. Wait for their decision.")
    if attempt not in (None, task.attempt):
        raise StaleClaim(
            _("%(ref)s has been worked on again since you read it, so nothing was changed.") % {"ref": task.ref}
        )
    return task
