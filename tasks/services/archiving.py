"""What archiving and restoring a role or a project does to the board."""

from django.db.models import Q

from messaging.services.delivery import send_system_letter
from portal.actors import Actor
from portal.models import Role
from portal.refs import listed
from tasks import blocked_reasons
from tasks.models import Task, TaskStatus
from tasks.selectors.archiving import tasks_resting_on
from tasks.services.blocking import true_reasons
from tasks.services.decisions import why_nobody_can_do
from tasks.services.locks import lock_boards, lock_tasks
from tasks.services.steps import strand


def block_tasks_of(*, actor: Actor, roles: list[Role]) -> None:
    """Work that is already handed in stays with its reviewer."""
    lock_boards(*{role.project_id for role in roles})
    if actor.user:  # The sweep repeats this for every archived role, and changes none.
        correct_reasons(actor=actor, roles=roles)
    gone = {role.project_id for role in roles if role.project.archived}
    stranded = lock_tasks(list(tasks_resting_on(roles, gone).values_list("pk", flat=True)))
    for task in stranded:
        strand(task, why_nobody_can_do(task) or blocked_reasons.HOLDER_ARCHIVED(role=task.worker))
    _tell_leads([task for task in stranded if not task.project.archived])


def correct_reasons(*, actor: Actor, roles: list[Role]) -> None:
    """Tasks that are blocked already stay so, for a reason that is true now."""
    lock_boards(*{role.project_id for role in roles})
    near = Q(assignee__in=roles) | Q(worker__in=roles) | Q(project__in={one.project_id for one in roles if one.is_lead})
    for task in lock_tasks(list(Task.objects.filter(near, status=TaskStatus.BLOCKED).values_list("pk", flat=True))):
        if (reasons := true_reasons(task, if_none=blocked_reasons.RESTORED())) != task.blocked_reasons:
            task.blocked_reasons = reasons
            task.save(update_fields=["blocked_reasons"])


def _tell_leads(stranded: list[Task]) -> None:
    """A lead can give these to another role, and has heard only of those that it commissioned."""
    for project in {task.project for task in stranded}:
        lead = project.lead
        if refs := [task.ref for task in stranded if task.project == project and task.commissioner != lead]:
            send_system_letter(
                to=lead,
                subject=f"[event: role-archived] {project.address}",
                body=f"These tasks are blocked because their role was archived: {listed(refs)}. "
                "Give each to another role and unblock it, or cancel it.",
                to_lead=True,
            )
