"""Whom a letter's addresses mean, and whether its sender may write to them."""

from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from messaging.errors import SelfAddress
from messaging.models import Authority, Letter
from portal import limits
from portal.actors import Actor
from portal.errors import Invalid
from portal.models import Project, Role
from portal.selectors.addresses import means_human, resolve_project, resolve_role
from portal.services.contact import require_may_approach_a_person, require_may_reach
from portal.text import names
from portal.text.spelling import fold

# Each recipient, and whether it is written to as its project's lead. A project stands for its people.
Recipients = dict[Role | Project, bool]


def resolve_recipients(actor: Actor, to: str, cc: Sequence[str], answered: Letter | None) -> Recipients:
    """In the order written, and each once. One that the actor may not reach refuses them all."""
    recipients: Recipients = {}
    for field, address in [("to", to), *(("cc", one) for one in cc)]:
        for recipient in _meant_by(actor, field, address, answered):
            to_lead = isinstance(recipient, Role) and (recipient.is_hub or _means_project(address, recipient))
            recipients[recipient] = recipients.get(recipient, False) or to_lead
            if len(recipients) > limits.RECIPIENTS:
                problem = _("A letter may have at most %(limit)s recipients. Nothing was sent.")
                raise Invalid.field(field, problem % {"limit": limits.RECIPIENTS})
    return recipients


def _meant_by(actor: Actor, field: str, address: str, answered: Letter | None) -> Iterator[Role | Project]:
    if means_human(address):
        yield _people(actor, answered)
        return
    project, _slash, name = fold(address).strip().partition("/")
    for role in _everyone_in(actor, field, project) if name == names.EVERYONE else [resolve_role(actor, address)]:
        if actor.role:
            if role == actor.role:
                raise SelfAddress(f"{role.address} is you. Write to another role.")
            require_may_reach(actor.role, role)
        yield role


def _people(actor: Actor, answered: Letter | None) -> Project:
    if actor.role is None:
        raise SelfAddress(_("“human” is you. Write to a role, such as shop/writer."))
    if not (answered and answered.authority == Authority.HUMAN):
        require_may_approach_a_person(actor.role)
    return actor.role.project


def _everyone_in(actor: Actor, field: str, address: str) -> list[Role]:
    project = resolve_project(actor, address)
    others = [role for role in project.team if not role.archived and role != actor.role]
    if not others:
        raise Invalid.field(field, _("%(project)s has no other role to write to.") % {"project": project.address})
    # A role that got this name before it was reserved keeps its address.
    return [role for role in others if role.key == names.EVERYONE] or others


def _means_project(address: str, role: Role) -> bool:
    return role.is_lead and fold(address).strip() == role.project.key
