from collections.abc import Sequence
from typing import Any, Unpack

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from portal import limits
from portal.actors import Actor
from portal.db import wakeups
from portal.db.signals import send_created
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.errors import AlreadyExists, Invalid
from portal.extensions import ExtensionPoint
from portal.models import Project, Role
from portal.selectors.book import get_project
from portal.services import audit
from portal.services.changes import Budget, apply_changes, changing_team, settings_changed
from portal.services.pausing import wait_for_claims, with_pause_reason
from portal.services.roles import roles_archived, roles_restored
from portal.text.checks import require_line, require_text
from portal.text.names import require_name
from portal.text.spelling import fold
from portal.text.zones import require_zone

_LEAD = "main"


class Settings(Budget, total=False):
    qualified: str
    description: str
    timezone: str
    topology: str
    human_contact: str
    max_hops: int
    max_active_tasks: int | None
    required_report_fields: list[str]
    retention_days: int | None
    paused: bool
    pause_reason: str


@ExtensionPoint
def check_project(project: Project) -> None:
    """Refuse settings that only a higher app understands."""


@ExtensionPoint
def timezone_changed(project: Project) -> None:
    """What an app has worked out in the old zone is out of date."""


@ExtensionPoint
def lead_changed(*, actor: Actor, old: Role, new: Role) -> None:
    """Each app passes to the new lead what the old one had only as the lead."""


@write_transaction
def create_project(
    *, actor: Actor, address: str, lead: str = _LEAD, owners: Sequence[str] = (), **settings: Unpack[Settings]
) -> Project:
    actor.require_person()
    project = draft_project(address, **settings)
    require_name("lead", lead)
    if lock_addresses([address]):
        raise address_taken(address)
    project.save()
    project.owners.set(_people(owners) + _keeping_sight(actor))
    role = Role.objects.create(project=project, name=lead, key=fold(lead), is_lead=True)
    audit.record_each(actor=actor, verb="created", subjects=[project, role])
    return project


def draft_project(address: str, **settings: Unpack[Settings]) -> Project:
    """A sound project, not yet saved."""
    require_name("address", address)
    _spell_zone(settings)
    project = Project(address=address, key=fold(address))
    apply_changes(project, with_pause_reason(project, settings))
    require_sound(project)
    return project


def lock_addresses(addresses: Sequence[str]) -> list[str]:
    """Returns those that are taken. The rest stay free until the commit."""
    take_advisory_lock("addresses")
    taken = set(Project.objects.filter(key__in=map(fold, addresses)).values_list("key", flat=True))
    return [address for address in addresses if fold(address) in taken]


def address_taken(address: str) -> AlreadyExists:
    return AlreadyExists(_("The address “%(address)s” is taken. Letter case does not count.") % {"address": address})


def _keeping_sight(actor: Actor) -> list[User]:
    """Staff who are not superusers would otherwise lose sight of what they have just made."""
    user = actor.require_person()
    return [] if user.is_superuser else [user]


def add_projects(actor: Actor, drafts: Sequence[Project]) -> None:
    """Many at once, from drafts whose addresses are locked and free."""
    people = _keeping_sight(actor)
    Project.objects.bulk_create(drafts)
    owning = Project.owners.through
    owning.objects.bulk_create(owning(project=project, user=person) for project in drafts for person in people)
    leads = Role.objects.bulk_create(Role(project=one, name=_LEAD, key=_LEAD, is_lead=True) for one in drafts)
    send_created([*drafts, *leads])
    made = [audit.Named(one.ref, one.project_id) for role in leads for one in (role.project, role)]
    audit.record_any_number(actor, made, verb="created")


@write_transaction
def update_project(
    *,
    actor: Actor,
    address: str,
    lead: str | None = None,
    owners: Sequence[str] | None = None,
    archived: bool | None = None,
    **settings: Unpack[Settings],
) -> Project:
    actor.require_person()
    _spell_zone(settings)
    project = get_project(actor, address, lock=True)
    changed: dict[str, Any] = apply_changes(
        project, with_pause_reason(project, settings) | ({} if archived is None else {"archived": archived})
    )
    require_sound(project)
    if project.paused or project.archived:
        wait_for_claims(project)
    with changing_team(project, really=lead is not None or "topology" in changed or "archived" in changed):
        project.save()
        if lead is not None and _hand_over(actor, project, lead):
            changed["lead"] = project.lead.name
    if owners is not None and set(people := _people(owners)) != set(project.owners.all()):
        project.owners.set(people)
        changed["owners"] = sorted(user.username for user in people)
    if changed:
        audit.record(actor=actor, verb="changed", subject=project, **changed)
        wakeups.publish(project.topic)
        settings_changed(actor=actor, holder=project)
    if "timezone" in changed:
        timezone_changed(project)
    if changed.get("archived"):
        roles_archived(actor=actor, roles=list(project.roles.filter(archived=False)))
    elif "archived" in changed:
        roles_restored(actor=actor, roles=list(project.roles.filter(archived=False)))
    return project


def _spell_zone(settings: Settings) -> None:
    if "timezone" in settings:
        settings["timezone"] = require_zone(settings["timezone"])


def require_sound(project: Project) -> None:
    require_line("qualified", project.qualified, blank=True)
    require_text("description", project.description, limit=limits.DESCRIPTION_CHARS, blank=True)
    if project.retention_days is not None and not 1 <= project.retention_days <= limits.RETENTION_DAYS:
        raise Invalid.field("retention_days", _("Use 1 to 36,500 days, or nothing to keep everything."))
    if project.max_active_tasks == 0:
        raise Invalid.field("max_active_tasks", _("Use 1 or more, or no limit. To stop all work, pause the project."))
    check_project(project)


def _hand_over(actor: Actor, project: Project, name: str) -> bool:
    """Make the named role the lead. False if it already is."""
    role = project.roles.filter(key=fold(name).removeprefix(f"{project.key}/"), archived=False).first()
    if role is None:
        raise Invalid.field("lead", _("The lead must be a role of this project that is not archived."))
    if role.is_lead:
        return False
    old = project.roles.get(is_lead=True)
    old.is_lead, role.is_lead = False, True
    for one in (old, role):
        one.save(update_fields=["is_lead"])
    lead_changed(actor=actor, old=old, new=role)
    return True


def _people(usernames: Sequence[str]) -> list[User]:
    people = list(User.objects.filter(username__in=usernames, is_staff=True))
    if unknown := sorted(set(usernames) - {user.username for user in people}):
        raise Invalid.field("owners", _("No staff user is called “%(name)s”.") % {"name": unknown[0]})
    return people
