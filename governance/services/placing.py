"""Who may put memory where."""

from django.utils.translation import gettext as _

from governance.exclusions import require_no_secret
from governance.models import Scope
from governance.places import Place
from portal.actors import Actor
from portal.errors import Forbidden, Invalid
from portal.models import Project
from portal.selectors.addresses import resolve_project, resolve_role
from portal.selectors.book import projects_visible_to
from portal.text.checks import require_line


def may_change_global(actor: Actor) -> bool:
    return actor.user is not None and actor.user.is_superuser


def require_may_change(actor: Actor, scope: str) -> None:
    if scope == Scope.GLOBAL and not may_change_global(actor):
        raise Forbidden(_("Global memory reaches every project, so only a superuser may write, promote or retire it."))


def place_for(actor: Actor, scope: Scope, *, project: str = "", role: str = "") -> Place:
    """An agent's place is its own role and project, whatever it asks for. A person names one."""
    for field, address in (("project", project), ("role", role)):
        require_line(field, address, blank=True)
        require_no_secret(field, address)  # An unknown address is repeated in its refusal.
    named_role = resolve_role(actor, role) if role else None
    named_project = resolve_project(actor, project) if project else None
    if own := actor.role:
        if named_role not in (None, own) or named_project not in (None, own.project):
            raise Forbidden("An agent writes memory only for its own role or project. Leave `project` and `role` out.")
        return Place(Scope.PROJECT if scope == Scope.GLOBAL else scope, own.project, own)
    require_may_change(actor, scope)
    if scope == Scope.GLOBAL:
        return Place(scope)
    if named_role and named_project not in (None, named_role.project):
        raise Invalid.field("role", _("This role belongs to another project."))
    if scope == Scope.ROLE and not named_role:
        raise Invalid.field("role", _("Name the role that this is for, such as shop/writer."))
    return Place(scope, named_role.project if named_role else named_project or _only_project(actor), named_role)


def project_for(actor: Actor, project: str = "") -> Project:
    found = place_for(actor, Scope.PROJECT, project=project).project
    assert found
    return found


def _only_project(actor: Actor) -> Project:
    projects = list(projects_visible_to(actor).filter(archived=False)[:2])
    if len(projects) != 1:
        raise Invalid.field("project", _("Name the project that this is for."))
    return projects[0]
