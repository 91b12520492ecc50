"""What a confirmation that names a task does to it: it holds the lease, and it can approve a proposal."""

from django.db.models import Q

from messaging.models import Confirmation, ConfirmationStatus
from portal.actors import SYSTEM, Actor
from portal.models import Role
from tasks import moves
from tasks.models import ApprovalRequest, Task, TaskStatus
from tasks.models.tasks import UNFINISHED
from tasks.selectors.proposals import at_stake
from tasks.selectors.tasks import whole_tasks
from tasks.services.claims import start_lease
from tasks.services.decisions import open_proposed
from tasks.services.locks import lock_tasks
from tasks.services.steps import make_move


def note_request_for_approval(confirmation: Confirmation) -> None:
    """Only a question asked about a task that was already proposed, and in the project that raised it, can open it."""
    if confirmation.task_id and not (confirmation.relayed or confirmation.is_open_question):
        task = whole_tasks(Actor(role=confirmation.asker)).filter(pk=confirmation.task_id).first()
        if task and task.needs_approval and confirmation.project == task.approving_project:
            ApprovalRequest.objects.create(confirmation=confirmation, task=task, revision=task.revision)


def act_on_the_answer(*, actor: Actor, confirmation: Confirmation) -> None:
    if confirmation.task_id is None:
        return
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


def roles_relying_on(confirmation: Confirmation) -> dict[Role, int]:
    """The parties to the tasks that cite it, and to an unfinished one that it was asked to approve."""
    opened = ApprovalRequest.objects.filter(confirmation=confirmation, task__status__in=UNFINISHED).values("task")
    citing = Task.cites.through.objects.filter(confirmation=confirmation).values("task")
    parties = ["commissioner__project", "assignee__project", "worker__project", "reviewer__project"]
    tasks = Task.objects.filter(Q(pk__in=citing) | Q(pk__in=opened)).select_related(*parties).order_by("pk")
    return {
        role: task.pk
        for task in tasks.defer("description")
        for role in (task.commissioner, task.assignee, task.worker, task.reviewer)
        if role
    }


def _held_up_by(task: Task, confirmation: Confirmation) -> bool:
    asker = confirmation.asker
    if asker is None or task.holder is None:
        return False
    return asker == task.holder or (asker.is_lead and asker.project_id == task.project_id)
