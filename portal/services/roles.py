from collections.abc import Sequence
from functools import partial
from typing import Unpack

from django.db.models import Q
from django.utils.translation import gettext as _

from portal import limits
from portal.actors import SYSTEM, Actor
from portal.db import follow_ups, wakeups
from portal.db.signals import send_created
from portal.db.transactions import write_transaction
from portal.db.turns import in_a_turn
from portal.errors import AlreadyExists, Conflict
from portal.extensions import ExtensionPoint
from portal.models import Project, Role
from portal.selectors.book import get_project, get_role
from portal.services import audit
from portal.services.changes import Budget, apply_changes, changing_team, settings_changed
from portal.services.pausing import wait_for_claims, with_pause_reason
from portal.text.checks import require_text
from portal.text.names import require_display_name, require_name
from portal.text.spelling import fold


class Changes(Budget, total=False):
    display_name: str
    description: str
    paused: bool
    pause_reason: str
    archived: bool


class LeadNeeded(Conflict):
    code = "lead_needed"


class ProjectArchived(Conflict):
    code = "project_archived"


@ExtensionPoint
def roles_archived(*, actor: Actor, roles: list[Role]) -> None:
    """These roles will do no more work: each app gives back what they held. It must be safe to repeat."""


@ExtensionPoint
def roles_restored(*, actor: Actor, roles: list[Role]) -> None:
    """These roles, or their project, are no longer archived: each app corrects what it says of them."""


@write_transaction
def create_role(*, actor: Actor, project: str, name: str, display_name: str = "", description: str = "") -> Role:
    actor.require_person()
    home = get_project(actor, project, lock=True)
    role = draft_role(home, name, display_name=display_name, description=description)
    if home.roles.filter(key=role.key).exists():
        raise AlreadyExists(
            _("The address “%(address)s” is taken. Letter case does not count.") % {"address": role.address}
        )
    role.save()
    audit.record(actor=actor, verb="created", subject=role)
    return role


def draft_role(home: Project, name: str, *, display_name: str = "", description: str = "") -> Role:
    """A sound role, not yet saved."""
    require_name("name", name)
    role = Role(project=home, name=name, key=fold(name), display_name=display_name, description=description)
    _require_sound(role)
    if home.archived:
        raise ProjectArchived(_("%(address)s is archived. Restore it first.") % {"address": home.address})
    return role


def add_roles(actor: Actor, drafts: Sequence[Role]) -> None:
    """Many at once, from drafts whose names are free in a project that is locked."""
    send_created(Role.objects.bulk_create(drafts))
    audit.record_any_number(actor, [audit.Named(role.ref, role.project_id) for role in drafts], verb="created")


@write_transaction
def update_role(*, actor: Actor, project: str, name: str, **changes: Unpack[Changes]) -> Role:
    actor.require_person()
    role = get_role(get_project(actor, project, lock=True), name)
    changed = apply_changes(role, with_pause_reason(role, changes))
    _require_sound(role)
    if role.is_lead and role.archived:
        raise LeadNeeded(_("A project needs its lead. Make another role the lead first, or archive the project."))
    if role.paused or role.archived:
        wait_for_claims(role.project)
    if changed:
        role.paused_by_portal = role.paused_by_portal and not changed.keys() & {"paused", "pause_reason"}
        with changing_team(role.project, really="archived" in changed):
            role.save(update_fields=[*changed, "paused_by_portal"])
        audit.record(actor=actor, verb="changed", subject=role, **changed)
        wakeups.publish(role.project.topic)
        settings_changed(actor=actor, holder=role)
    if changed.get("archived"):
        roles_archived(actor=actor, roles=[role])
    elif "archived" in changed:
        roles_restored(actor=actor, roles=[role])
    return role


def pause_by_portal(role: Role) -> None:
    if Role.objects.filter(pk=role.pk, paused=False).update(paused=True, paused_by_portal=True):
        audit.record(actor=SYSTEM, verb="changed", subject=role, paused=True)
        wakeups.publish(role.project.topic)


def settle_archived_roles() -> None:
    """On PostgreSQL a letter or task can be written to a role in the very instant that it is archived."""
    archived = Role.objects.filter(Q(archived=True) | Q(project__archived=True)).select_related("project")

    def settle(project_id: int) -> None:
        if (roles := list(archived.filter(project=project_id))) and not follow_ups.are_under_way():
            roles_archived(actor=SYSTEM, roles=roles)

    # Each project by itself, or one would stay locked while another is waited for.
    for project_id in set(archived.values_list("project", flat=True)):
        in_a_turn(partial(settle, project_id))


def _require_sound(role: Role) -> None:
    require_display_name("display_name", role.display_name)
    require_text("description", role.description, limit=limits.DESCRIPTION_CHARS, blank=True)
