"""A task that a confirmation opened needs approval again once that is revoked. Work that was handed in stays."""

from messaging.models import Confirmation, ConfirmationStatus
from portal.actors import Actor
from portal.models import Event
from portal.services import audit
from tasks import moves
from tasks.models import ApprovalRequest, Task, TaskStatus
from tasks.services.locks import lock_tasks
from tasks.services.steps import make_move, mark_claim_lost
from tasks.services.subtasks import pass_approval_down


def take_approval_back(*, actor: Actor, confirmation: Confirmation) -> None:
    if confirmation.task_id:
        for task in lock_tasks([confirmation.task_id]):
            _unapprove(actor, task, confirmation)


def unapprove_if_revoked(task: Task) -> None:
    """For a locked task whose work has just been sent back."""
    if task.approved_by_id:
        revoked = ApprovalRequest.objects.filter(task=task, confirmation__status=ConfirmationStatus.REVOKED)
        for request in revoked.select_related("confirmation__revoked_by"):
            _unapprove(Actor(user=request.confirmation.revoked_by), task, request.confirmation)


def _unapprove(actor: Actor, task: Task, confirmation: Confirmation) -> None:
    approval = Event.objects.filter(ref=task.ref, verb=moves.APPROVE.verb).order_by("pk").last()
    rests_on_it = task.approved_by_id and approval and approval.detail.get("confirmation") == confirmation.ref
    if not rests_on_it or task.status not in (*moves.UNAPPROVE.sources, TaskStatus.BLOCKED):
        return
    task.approved_by = None
    if task.status == TaskStatus.BLOCKED:  # Unblocking it will make it proposed.
        task.save(update_fields=["approved_by"])
        audit.record(actor=actor, verb=moves.UNAPPROVE.verb, subject=task, confirmation=confirmation.ref)
    else:
        mark_claim_lost(task)
        make_move(actor, task, moves.UNAPPROVE, confirmation=confirmation.ref)
    pass_approval_down(task)
