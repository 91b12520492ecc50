"""Standing permissions. Only a person makes or removes one."""

from django.db.models import Model
from django.utils import timezone
from django.utils.translation import gettext as _

from messaging.models import Confirmation
from portal import limits
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.errors import Invalid
from portal.models import Project, Role
from portal.selectors.addresses import resolve_project, resolve_role
from portal.services import audit
from portal.text.checks import require_text
from runs.matching import simple_words
from runs.models import CallKind, Match, PermissionRequest, StandingPermission
from runs.selectors.permissions import get_standing
from tasks.services.locks import lock_boards


@write_transaction
def add_standing(
    *, actor: Actor, command: str, match: str = Match.EXACT, role: str = "", project: str = ""
) -> StandingPermission:
    """If the same one is in force already, that is given back."""
    actor.require_person()
    if bool(role) == bool(project):
        raise Invalid.field("role", _("Name either a role or a project."))
    require_text("command", command, limit=limits.BODY_CHARS)
    command = command.strip(" ") if match == Match.PREFIX else command
    if match == Match.PREFIX and simple_words(command) is None:
        advice = _("First words must be the start of one simple command, such as “git push”. Or allow it exactly.")
        raise Invalid.field("command", advice)
    return _add(actor, resolve_role(actor, role) if role else resolve_project(actor, project), command, match)


def allow_always(*, actor: Actor, confirmation: Confirmation) -> None:
    """The narrowest there is: that very command, for the role that asked."""
    request = PermissionRequest.objects.get(confirmation=confirmation)
    if request.kind != CallKind.COMMAND:
        raise Invalid.field("always", _("Only a command can be allowed always. Allow this once, or deny it."))
    _add(actor, request.role, request.text, Match.EXACT)


@write_transaction
def remove_standing(*, actor: Actor, permission_id: int) -> StandingPermission:
    # Calls are answered under it, so none is allowed after this commits.
    lock_boards(get_standing(actor, permission_id).project_id)
    standing = get_standing(actor, permission_id)
    if standing.removed_at is None:
        standing.removed_at = timezone.now()
        standing.save(update_fields=["removed_at"])
        audit.record(actor=actor, verb="removed", subject=standing)
    return standing


def remove_if_erased(*, actor: Actor, row: Model) -> None:
    """What is left is a command that nobody allowed."""
    if isinstance(row, StandingPermission):
        remove_standing(actor=actor, permission_id=row.pk)


def _add(actor: Actor, holder: Role | Project, command: str, match: str) -> StandingPermission:
    role, project = (holder, holder.project) if isinstance(holder, Role) else (None, holder)
    lock_boards(project.pk)
    standing, created = StandingPermission.objects.get_or_create(
        project=project,
        role=role,
        command=command,
        match=match,
        removed_at=None,
        defaults={"created_by": actor.require_person()},
    )
    if created:
        audit.record(actor=actor, verb="created", subject=standing, to=holder.address)
    return standing
