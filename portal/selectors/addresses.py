"""Turns an address, as someone wrote it, into the role or project that it names."""

from django.db.models import Q, QuerySet, Subquery
from django.utils.translation import gettext as _

from portal import limits
from portal.actors import Actor
from portal.db.prepared import Select, Slot
from portal.errors import AmbiguousAddress, UnknownAddress
from portal.models import Project, Role
from portal.selectors.book import projects_visible_to, roles_visible_to
from portal.text import names
from portal.text.checks import nearest
from portal.text.spelling import fold


def means_human(address: str) -> bool:
    return fold(address).strip() == names.HUMAN


def resolve_role(actor: Actor, address: str, *, archived_too: bool = False) -> Role:
    """`shop/writer` is that role, `shop` is the project's lead, and `writer` is a role of the actor's own project."""
    first, slash, second = fold(address).strip().partition("/")
    home = actor.role.project_id if actor.role else 0
    found = _by_full_address(project=first, role=second) if slash else _by_one_name(name=first, home=home)
    if actor.user:
        found = list(roles_visible_to(actor).filter(pk__in=[role.pk for role in found]))
    if not found:
        raise _unknown(actor, address)
    active = [role for role in found if role.is_active]
    if len(active) > 1:
        both = sorted(role.address for role in active)
        raise AmbiguousAddress(
            f"“{address}” is both a project and a role of your project. Write {' or '.join(both)}.", suggestions=both
        )
    role = (active or found)[0]
    if not archived_too:
        require_active(role)
    return role


def resolve_project(actor: Actor, address: str, *, archived_too: bool = False) -> Project:
    project = projects_visible_to(actor).filter(key=fold(address).strip()).first()
    if project is None:
        raise _unknown(actor, address, roles_too=False)
    if project.archived and not archived_too:
        raise _archived(project.address, suggestions=[])
    return project


def require_active(role: Role) -> None:
    if role.project.archived:
        raise _archived(role.project.address, suggestions=[])
    if role.archived:
        raise _archived(role.address, suggestions=[role.project.lead.address])


@Select
def _by_full_address() -> QuerySet[Role]:
    return Role.objects.select_related("project").filter(project__key=Slot("project"), key=Slot("role"))


@Select
def _by_one_name() -> QuerySet[Role]:
    # A subquery, not a join, lets each half of the OR use an index.
    lead = Q(project=Subquery(Project.objects.filter(key=Slot("name")).values("pk")[:1]), is_lead=True)
    return Role.objects.select_related("project").filter(lead | Q(project=Slot("home"), key=Slot("name")))


def _archived(address: str, *, suggestions: list[str]) -> UnknownAddress:
    detail = _("%(address)s is archived and takes no letters or work.") % {"address": address}
    return UnknownAddress(f"{detail} {_advice(suggestions)}", suggestions=suggestions, archived=True)


def _unknown(actor: Actor, address: str, *, roles_too: bool = True) -> UnknownAddress:
    spellings = _spellings(actor, roles_too=roles_too)
    written = address.strip()[: limits.LINE_CHARS]
    suggestions = list(dict.fromkeys(meant for near in nearest(written, spellings) for meant in spellings[near]))[:5]
    detail = _("“%(address)s” is not in the address book.") % {"address": written}
    return UnknownAddress(f"{detail} {_advice(suggestions)}", suggestions=suggestions)


def _spellings(actor: Actor, *, roles_too: bool) -> dict[str, list[str]]:
    """Each thing that someone might write, and the real addresses that they would mean by it."""
    spellings: dict[str, list[str]] = {names.HUMAN: [names.HUMAN]} if roles_too and actor.role else {}
    home = actor.role.project_id if actor.role else None
    roles = roles_visible_to(actor).filter(archived=False, project__archived=False)
    rows = roles.values_list("project_id", "project__address", "project__qualified", "name", "is_lead")
    for _home, project, qualified, name, is_lead in sorted(rows, key=lambda row: row[0] != home):
        pairs = [(project, project), (qualified, project)] if is_lead else []
        if roles_too:
            address = f"{project}/{name}"
            pairs += [(address, address), (name, address), (qualified and f"{qualified}/{name}", address)]
        for written, meant in pairs:
            if written:
                spellings.setdefault(written, []).append(meant)
    return spellings


def _advice(suggestions: list[str]) -> str:
    if suggestions:
        return _("Did you mean %(address)s?") % {"address": suggestions[0]}
    return _("The address book lists everyone you can write to.")
