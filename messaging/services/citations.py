"""Citing a person's decision is the only way for an agent to pass an approval on."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from messaging.errors import NotRatified
from messaging.models import CitesDecisions, Confirmation, ConfirmationStatus
from messaging.selectors.citations import confirmations_shown_to
from portal import limits
from portal.actors import Actor
from portal.errors import Invalid
from portal.refs import Kind


def citable(actor: Actor, confirmation_ids: Sequence[int]) -> list[Confirmation]:
    """The confirmations, if a person approved each of them here and the actor has been shown it."""
    if not confirmation_ids:
        return []
    if len(confirmation_ids) > limits.CITATIONS:
        raise Invalid.field("cites", _("Cite at most %(limit)s decisions.") % {"limit": limits.CITATIONS})
    shown = confirmations_shown_to(actor).in_bulk(confirmation_ids)
    for pk in confirmation_ids:
        if flaw := _flaw(shown.get(pk)):
            detail = _("%(ref)s cannot be cited: %(flaw)s. Only a confirmation that a person approved can.")
            raise NotRatified(detail % {"ref": Kind.CONFIRMATION.ref(pk), "flaw": flaw})
    return list(shown.values())


def cite(citer: CitesDecisions, confirmations: Sequence[Confirmation]) -> None:
    """Give a saved row the result of `citable`."""
    if confirmations:
        citer.cites.add(*confirmations)
        citer.has_citations = True
        citer.save(update_fields=["has_citations"])


def _flaw(confirmation: Confirmation | None) -> str | None:
    if confirmation is None:
        return _("it does not exist, or you have not been shown it")
    if confirmation.status != ConfirmationStatus.APPROVED:
        return _("it is %(status)s") % {"status": confirmation.get_status_display()}
    if confirmation.imported:
        return _("it was imported from a file that agents could write to")
    if confirmation.relayed:
        return _("it allowed one call by one role, and nothing else")
    return None
