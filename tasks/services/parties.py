"""Whom a task may be given to, and whom it may notify."""

from collections.abc import Collection, Sequence

from django.utils.translation import gettext as _

from portal import limits
from portal.actors import Actor
from portal.errors import HubOnly, Invalid
from portal.models import Project, Role
from portal.selectors.addresses import means_human, require_active, resolve_role
from portal.services.contact import may_reach, require_may_approach_a_person
from portal.text.spelling import fold
from tasks.models import Task


def resolve_assignee(actor: Actor, address: str, project: Project | None) -> Role:
    """When the project is known, a bare name is one of its roles."""
    if means_human(address):
        raise Invalid.field("assignee", _("Tasks are for agents. To ask a person, create a confirmation."))
    role = project.roles.filter(key=fold(address).strip()).first() if project else None
    role = role or resolve_role(actor, address)
    require_active(role)
    if project and role.project_id != project.pk:
        message = _("%(role)s is not a role of %(project)s, the task's project.")
        raise Invalid.field("assignee", message % {"role": role.address, "project": project.address})
    return role


def resolve_notify(actor: Actor, addresses: Sequence[str], task: Task) -> tuple[set[Role], bool]:
    """The roles, and whether people are among the addresses. Those that the task already has may stay."""
    if len(addresses) > limits.NOTIFIED:
        raise Invalid.field("notify", _("Notify at most %(limit)s addresses.") % {"limit": limits.NOTIFIED})
    had = {role.address: role for role in task.notify.select_related("project")} if task.pk else {}
    roles = {had.get(one) or resolve_role(actor, one) for one in addresses if not means_human(one)}
    people = any(map(means_human, addresses))
    if people and actor.role and not task.notify_people:
        require_may_approach_a_person(actor.role)
    return roles, people


def require_hub_rules(task: Task, notified: Collection[Role]) -> None:
    """A task carries words between all its parties, so a member's task has no party but its hub and people."""
    if task.assignee:
        for party in [*filter(None, [task.commissioner]), *notified]:
            if task.assignee.is_member and not may_reach(party, task.assignee):
                hub = task.project.lead.address
                message = _(
                    "%(member)s works only with its hub, so %(party)s cannot commission or follow its task. "
                    "Give the task to %(hub)s, which can make one of its own for the member."
                )
                raise HubOnly(message % {"member": task.assignee, "party": party, "hub": hub}, hub=hub)
    for role in notified:
        if role.is_member and role != task.assignee:
            hub = role.project.lead.address
            message = _("%(member)s is a member of a hub team and hears only of its own tasks. Notify %(hub)s.")
            raise HubOnly(message % {"member": role, "hub": hub}, hub=hub)
