"""What a confirmation that names a task does to it: it holds the lease, and it can approve a proposal."""

from messaging.models import Confirmation, ConfirmationStatus
from portal.actors import SYSTEM, Actor
from tasks import moves
from tasks.models import ApprovalRequest, Task, TaskStatus
from tasks.selectors.proposals import at_stake
from tasks.selectors.tasks import whole_tasks
from tasks.services.claims import start_lease
from tasks.services.decisions import open_proposed
from tasks.services.locks import lock_board, lock_tasks
from tasks.services.steps import make_move


def note_request_for_approval(confirmation: Confirmation) -> None:
    """Only a question asked about a task that was already proposed, and that its deciders may read, can open it."""
    if confirmation.task_id and not confirmation.relayed:
        task = whole_tasks(Actor(role=confirmation.asker)).filter(pk=confirmation.task_id).first()
        if task and task.needs_approval and confirmation.project_id in (task.project_id, task.origin_id):
            ApprovalRequest.objects.create(confirmation=confirmation, task=task, revision=task.revision)


def act_on_the_answer(*, actor: Actor, confirmation: Confirmation) -> None:
    if confirmation.task_id is None:
        return
    lock_board()
    for task in lock_tasks([confirmation.task_id]):
        if _held_up_by(task, confirmation):
            start_lease(task, task.lease_seconds)
            task.save(update_fields=["lease_expires_at"])
            make_move(SYSTEM, task, moves.EXTEND, confirmation=confirmation.ref)
        approved = confirmation.status == ConfirmationStatus.APPROVED
        if approved and task.status == TaskStatus.PROPOSED and at_stake([confirmation]):
            # The asker is told of the decision already. It gets the board's letter only if it is to claim the task.
            asker = confirmation.asker
            already_told = [asker] if asker and asker != (task.assignee or task.project.lead) else []
            open_proposed(
                actor, task, feedback=confirmation.feedback, already_told=already_told, confirmation=confirmation.ref
            )


def _held_up_by(task: Task, confirmation: Confirmation) -> bool:
    asker = confirmation.asker
    if asker is None or task.holder is None:
        return False
    return asker == task.holder or (asker.is_lead and asker.project_id == task.project_id)
