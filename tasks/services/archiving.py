"""What archiving and restoring a role or a project does to the board."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from messaging.services.delivery import send_system_letter
from portal.actors import SYSTEM, Actor
from portal.db.follow_ups import follow_up
from portal.models import Project, Role
from portal.refs import Kind, listed
from tasks import blocked_reasons, moves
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
    resting = tasks_resting_on(roles, gone).order_by("pk")
    found = list(resting.values_list("pk", "project", "status"))
    # Those in progress go first: they keep paths and a place in their project.
    _block(SYSTEM, [pk for pk, _project, status in sorted(found, key=lambda row: row[2] != TaskStatus.IN_PROGRESS)])
    by_project = defaultdict(list)
    for pk, project, _status in found:
        by_project[project].append(pk)
    _tell_leads(SYSTEM, [(project, pks) for project, pks in by_project.items() if project not in gone])


@follow_up("block the tasks of archived roles")
def _block(actor: Actor, task_ids: Sequence[int]) -> None:
    """Until its turn comes nobody can claim a task, since an archived role's tokens are refused."""
    for task in lock_tasks(task_ids):
        reason = why_nobody_can_do(task)
        if not reason and task.holder and not task.holder.is_active:
            reason = blocked_reasons.HOLDER_ARCHIVED(role=task.holder)
        if reason and task.status in moves.STRAND.sources:
            strand(task, reason)


def correct_reasons(*, actor: Actor, roles: list[Role]) -> None:
    """Tasks that are blocked already stay so, for a reason that is true now."""
    lock_boards(*{role.project_id for role in roles})
    near = Q(assignee__in=roles) | Q(worker__in=roles) | Q(project__in={one.project_id for one in roles if one.is_lead})
    _correct(SYSTEM, list(Task.objects.filter(near, status=TaskStatus.BLOCKED).values_list("pk", flat=True)))


@follow_up("correct why tasks are blocked", weight=lambda pk: 0.5)
def _correct(actor: Actor, task_ids: Sequence[int]) -> None:
    for task in lock_tasks(task_ids):
        if task.status != TaskStatus.BLOCKED:
            continue
        if (reasons := true_reasons(task, if_none=blocked_reasons.RESTORED())) != task.blocked_reasons:
            task.blocked_reasons = reasons
            task.save(update_fields=["blocked_reasons"])


@follow_up("tell leads of blocked tasks")
def _tell_leads(actor: Actor, stranded: Sequence[tuple[int, list[int]]]) -> None:
    """A lead can give these to another role, and has heard only of those that it commissioned."""
    for project_id, task_ids in stranded:
        lead = Project.objects.get(pk=project_id).lead
        blocked = Task.objects.filter(project=project_id, status=TaskStatus.BLOCKED).exclude(commissioner=lead)
        if lead.is_active and (pks := set(task_ids).intersection(blocked.values_list("pk", flat=True))):
            refs = listed([Kind.TASK.ref(pk) for pk in sorted(pks)])
            send_system_letter(
                to=lead,
                subject=f"[event: role-archived] {lead.project.address}",
                body=f"These tasks are blocked because their role was archived: {refs}. "
                "Give each to another role and unblock it, or cancel it.",
                to_lead=True,
            )
