"""Whose escalation it is, on a task that one project gave another."""

from django.utils.translation import gettext as _

from portal.actors import Actor
from portal.errors import Forbidden
from portal.selectors.book import projects_visible_to
from tasks.errors import wrong_status
from tasks.models import Task
from tasks.selectors.proposals import may_approve


def require_may_approve(actor: Actor, task: Task) -> None:
    if task.origin_id and not may_approve(actor, task):
        detail = _("Only the people of %(project)s, which raised this escalation, decide on it.")
        raise Forbidden(detail % {"project": task.approving_project})


def raise_escalation(actor: Actor, task: Task) -> bool:
    """Call it before the task is marked. True if one that its giver's people approved now needs its own people too."""
    if task.origin_id is None:
        return False
    if actor.role:
        at_home = actor.role.project_id == task.project_id
    else:
        at_home = projects_visible_to(actor).filter(pk=task.project_id).exists()
    if not task.escalation:
        task.escalated_by_origin = not at_home
    elif task.escalated_by_origin and at_home and (actor.role or not may_approve(actor, task)):
        if task.needs_approval:
            advice = _("It waits for the people of %(project)s. Mark it again when they have approved it.")
            raise wrong_status(task, advice % {"project": task.approving_project})
        task.escalated_by_origin, task.approved_by = False, None
        return True
    return False
