"""What others decide about a task: approve or reject, accept, return or close, unblock, cancel.

Repeating a decision changes nothing and is no error, since the first answer may have been lost.
"""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from messaging.services.hops import restart_count
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.errors import PersonRequired
from portal.models import Event, Role
from portal.stored_text import Stored
from tasks import blocked_reasons, moves
from tasks.errors import ChangePending, NobodyToDoIt, wrong_status
from tasks.models import Task, TaskStatus
from tasks.services import endings, steps
from tasks.services.changes import leave_to_a_person_if_owed, must_land, pass_on, start_landing
from tasks.services.dependencies import drop_cancelled
from tasks.services.lifecycle import announce
from tasks.services.locks import lock_task
from tasks.services.notices import finish_announcements
from tasks.services.permissions import lock_for
from tasks.services.revoked_approvals import unapprove_if_revoked
from tasks.services.staleness import require_revision_if_reworded, require_unchanged
from tasks.services.steps import add_remark, make_move, record_move, require_status_for
from tasks.services.subtasks import pass_approval_down


@write_transaction
def decide(*, actor: Actor, task_id: int, move: moves.Move, words: str, stamp: str) -> Task:
    """A button was pressed on a page that showed the task with this stamp. Each button of the table has a case."""
    task = lock_task(actor, task_id)
    require_unchanged(task, stamp=stamp)
    match move:
        case moves.APPROVE:
            return approve_task(actor=actor, task_id=task_id, feedback=words, revision=task.revision)
        case moves.REJECT:
            return reject_task(actor=actor, task_id=task_id, feedback=words)
        case moves.ACCEPT:
            return accept_task(actor=actor, task_id=task_id, feedback=words)
        case moves.RETURN:
            return return_task(actor=actor, task_id=task_id, feedback=words)
        case moves.CLOSE:
            return close_task(actor=actor, task_id=task_id, reason=words)
        case moves.UNBLOCK:
            return unblock_task(actor=actor, task_id=task_id, note=words)
        case moves.CANCEL:
            return cancel_task(actor=actor, task_id=task_id, reason=words)
    raise ValueError(f"The button {move.action} has no case in decide()")


@write_transaction
def approve_task(*, actor: Actor, task_id: int, feedback: str = "", revision: int | None = None) -> Task:
    task = lock_for(moves.APPROVE, actor, task_id)
    if task.approved_by_id and task.status != TaskStatus.CANCELLED:
        return task
    require_status_for(moves.APPROVE, task)
    require_revision_if_reworded(task, revision)
    require_unchanged(task, revision=revision)
    open_proposed(actor, task, feedback=feedback)
    return task


def open_proposed(actor: Actor, task: Task, *, feedback: str, already_told: Iterable[Role] = (), **detail: str) -> None:
    task.approved_by = actor.require_person()
    add_remark(actor, task, moves.APPROVE, "feedback", feedback)
    record_move(actor, task, moves.APPROVE, revision=task.revision, **detail)
    offer = "ready" if task.is_ready else "created"
    announce(actor, task, offer, moves.APPROVE.event, words=feedback, already_told=already_told)
    pass_approval_down(task)


@write_transaction
def reject_task(*, actor: Actor, task_id: int, feedback: str = "") -> Task:
    task = lock_for(moves.REJECT, actor, task_id)
    if task.status == TaskStatus.CANCELLED and task.needs_approval:
        return task
    require_status_for(moves.REJECT, task)
    endings.cancel(actor, task, moves.REJECT, field="feedback", words=feedback)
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
    task = lock_for(moves.ACCEPT, actor, task_id)
    require_unchanged(task, attempt=attempt)
    if finish_notices:
        finish_announcements(actor, task)
    if task.status == TaskStatus.CLOSED or task.landing:
        return task
    require_status_for(moves.ACCEPT, task)
    if task.change_pending:
        raise ChangePending(
            _("The runner has yet to report the change of %(ref)s. Review it then.") % {"ref": task.ref}
        )
    require_unchanged(task, revision=revision)
    add_remark(actor, task, moves.ACCEPT, "feedback", feedback)
    report = task.reports.filter(attempt=task.attempt).first()
    if report and actor.role and leave_to_a_person_if_owed(task, report):  # `--merge` came after the work.
        pass_on(actor, task, report)
    elif report and report.change and must_land(task, report):
        record_move(actor, task, moves.ACCEPT_TO_LAND, attempt=task.attempt, commit=report.change.commit)
        start_landing(task, report)
    else:
        endings.close(actor, task, moves.ACCEPT, words=feedback)
    if actor.role:
        restart_count(actor.role)
    return task


@write_transaction
def return_task(
    *, actor: Actor, task_id: int, feedback: str, attempt: int | None = None, finish_notices: bool = False
) -> Task:
    task = lock_for(moves.RETURN, actor, task_id)
    require_unchanged(task, attempt=attempt)
    if task.status not in moves.RETURN.sources:
        if task.remarks.filter(action=moves.RETURN.verb, attempt=task.attempt, text=feedback).exists():
            return task
        raise wrong_status(task)
    if finish_notices:
        finish_announcements(actor, task)
    add_remark(actor, task, moves.RETURN, "feedback", feedback, required=True)
    task.assignee = task.worker
    make_move(actor, task, moves.RETURN, words=feedback)
    if reason := why_nobody_can_do(task):
        steps.strand(task, reason)
    unapprove_if_revoked(task)
    return task


@write_transaction
def close_task(*, actor: Actor, task_id: int, reason: str = "", attempt: int | None = None) -> Task:
    task = lock_for(moves.CLOSE, actor, task_id)
    require_unchanged(task, attempt=attempt)
    if task.status == TaskStatus.CLOSED:
        return task
    require_status_for(moves.CLOSE, task)
    add_remark(actor, task, moves.CLOSE, "reason", reason)
    endings.close(actor, task, moves.CLOSE, words=reason)
    return task


@write_transaction
def unblock_task(*, actor: Actor, task_id: int, note: str = "") -> Task:
    task = lock_for(moves.UNBLOCK, actor, task_id)
    if task.status not in moves.UNBLOCK.sources:
        if not task.is_finished and Event.objects.filter(ref=task.ref, verb=moves.UNBLOCK.verb).exists():
            return task
        raise wrong_status(task)
    if task.parked:
        if actor.user is None:
            raise PersonRequired(f"{task.ref} is parked. Only a person unblocks it. {task.blocked_reason}")
        task.expiries = task.landing_failures = 0
    if why_nobody_can_do(task):
        advice = _("%(name)s is archived. Restore it, give the task to another role, or cancel the task.")
        raise NobodyToDoIt(advice % {"name": task.project if task.project.archived else task.assignee})
    add_remark(actor, task, moves.UNBLOCK, "note", note)
    untold = endings.untold_cancellations(task)
    drop_cancelled(task, but=list(untold))
    record_move(actor, task, moves.UNBLOCK, TaskStatus.PROPOSED if task.needs_approval else TaskStatus.OPEN)
    announce(actor, task, moves.UNBLOCK.event, *(["ready"] if task.is_ready else []), words=note)
    if untold:
        steps.strand(task, *untold.values())
    return task


@write_transaction
def cancel_task(*, actor: Actor, task_id: int, reason: str = "") -> Task:
    task = lock_for(moves.CANCEL, actor, task_id)
    if task.status == TaskStatus.CANCELLED:
        return task
    require_status_for(moves.CANCEL, task)
    endings.cancel(actor, task, moves.CANCEL, field="reason", words=reason)
    return task


def why_nobody_can_do(task: Task) -> Stored | None:
    if task.project.archived:
        return blocked_reasons.PROJECT_ARCHIVED(project=task.project)
    if task.assignee and task.assignee.archived:
        return blocked_reasons.ASSIGNEE_ARCHIVED(role=task.assignee)
    return None
