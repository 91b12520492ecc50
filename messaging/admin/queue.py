"""Confirmations in "Needs you"."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Max, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from messaging import board
from messaging.admin import difference
from messaging.models import Confirmation
from messaging.models import ConfirmationStatus as Status
from messaging.models.confirmations import Urgency
from messaging.selectors.confirmations import confirmations_visible_to
from messaging.selectors.drafts import compared_with
from messaging.selectors.files import load_files
from portal.actors import Actor
from portal.admin import registry
from portal.admin.queue import is_urgent, within_the_hour
from portal.refs import Kind

KINDS = ["confirmation", "permission"]
_DIFFERENCE_ON_A_CARD = 1500  # Characters.
_ENDINGS = {
    Status.APPROVED: _("Approved by %(who)s"),
    Status.REJECTED: _("Rejected by %(who)s"),
    Status.ANSWERED: _("Answered by %(who)s"),
    Status.REVOKED: _("Approved, then revoked by %(who)s"),
    Status.EXPIRED: _("Expired with no answer"),
    Status.WITHDRAWN: _("Withdrawn before an answer"),
    Status.SUPERSEDED: _("Superseded by %(revision)s"),
}
URGENCIES = [
    registry.Urgency(
        why=_("It expires within the hour."),
        when=dict.fromkeys(KINDS, lambda: within_the_hour("expires_at")),
    ),
    registry.Urgency(why=_("The agent marked it as urgent."), when={"confirmation": lambda: Q(urgency=Urgency.HIGH)}),
]


def pending(actor: Actor) -> QuerySet[Confirmation]:
    return confirmations_visible_to(actor).filter(status=Status.PENDING, expires_at__gt=timezone.now())


def questions(actor: Actor) -> QuerySet[Confirmation]:
    """Those that agents wrote themselves. A permission has a card of its own."""
    return pending(actor).filter(relayed=False)


def urgent_among(confirmations: QuerySet[Confirmation]) -> QuerySet[Confirmation]:
    urgent = (Q(relayed=False) & is_urgent("confirmation")) | (Q(relayed=True) & is_urgent("permission"))
    return confirmations.filter(urgent, status=Status.PENDING)


def load_whole(items: list[Confirmation]) -> None:
    """A revision gets the `earlier` draft that it is compared with, and its `difference` from that."""
    earlier = compared_with(items)
    load_files([*items, *earlier.values()])
    board.load_tasks(items)
    for item in items:
        if draft := earlier.get(item.pk):
            pieces = difference.between(draft, item)
            is_long = sum(len(piece.text) for piece in pieces) > _DIFFERENCE_ON_A_CARD
            vars(item).update(earlier=draft, difference=pieces, difference_is_long=is_long)


def askers(actor: Actor, items: list[Any]) -> Iterator[tuple[Confirmation, str]]:
    return ((item, item.from_address) for item in items if isinstance(item, Confirmation))


def endings(actor: Actor, ids: list[int]) -> dict[int, str]:
    """One that is pending and no longer waits has expired since the last sweep."""
    ended = confirmations_visible_to(actor).filter(pk__in=ids).values("pk", "status")
    return {
        pk: _ENDINGS[Status.EXPIRED if status == Status.PENDING else Status(status)]
        % {"who": revoker or decider, "revision": revision and Kind.CONFIRMATION.ref(revision)}
        for pk, status, decider, revoker, revision in ended.annotate(revision=Max("revisions")).values_list(
            "pk", "status", "decided_by__username", "revoked_by__username", "revision"
        )
    }
