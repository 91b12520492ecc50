"""Standing permissions, and the requests that can still allow something."""

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from messaging.models import ConfirmationStatus
from portal.actors import Actor
from portal.errors import NotFound
from portal.models import Role
from portal.refs import Kind
from portal.selectors.book import responsible_for
from runs.matching import begins_with
from runs.models import Match, PermissionRequest, StandingPermission


def standing_visible_to(actor: Actor) -> QuerySet[StandingPermission]:
    """Removed ones too."""
    mine = StandingPermission.objects.filter(responsible_for(actor, "project"))
    return mine.select_related("project", "role__project", "created_by")


def get_standing(actor: Actor, permission_id: int) -> StandingPermission:
    if found := standing_visible_to(actor).filter(pk=permission_id).first():
        return found
    ref = Kind.PERMISSION.ref(permission_id)
    raise NotFound(_("There is no standing permission %(ref)s that you can see.") % {"ref": ref})


def applying_to(role: Role) -> Q:
    return Q(project=role.project_id) & (Q(role=role) | Q(role=None))


def standing_for(role: Role, command: str) -> StandingPermission | None:
    """Compared here, so that no database's collation has a say."""
    for standing in StandingPermission.objects.filter(applying_to(role), removed_at=None).order_by("pk"):
        if standing.command == command or (standing.match == Match.PREFIX and begins_with(command, standing.command)):
            return standing
    return None


def open_requests(role: Role) -> QuerySet[PermissionRequest]:
    """Those that wait for a person, and approvals that are still to be used."""
    waiting = Q(confirmation__status=ConfirmationStatus.PENDING, confirmation__expires_at__gt=timezone.now())
    usable = waiting | Q(confirmation__status=ConfirmationStatus.APPROVED)
    return PermissionRequest.objects.filter(usable, role=role, closed=False).select_related("confirmation")
