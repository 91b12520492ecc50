"""Which approvals an actor has been shown: its project's own, and those that something it can read cites."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet, Subquery, prefetch_related_objects

from messaging.models import CitesDecisions, Confirmation, ConfirmationStatus
from messaging.selectors.confirmations import confirmations_visible_to
from messaging.selectors.letters import letters_visible_to
from portal.actors import Actor
from portal.extensions import ExtensionPoint


@ExtensionPoint
def other_citers_visible_to(actor: Actor) -> QuerySet:
    """The rows of a higher app's `CitesDecisions` model whose citations this actor is shown."""
    raise NotImplementedError


def confirmations_shown_to(actor: Actor) -> QuerySet[Confirmation]:
    shown = Q(Exists(confirmations_visible_to(actor).filter(pk=OuterRef("pk"))))
    for citers in [letters_visible_to(actor), *other_citers_visible_to(actor)]:
        shown |= Q(Exists(citers.filter(cites=OuterRef("pk"))))
    return Confirmation.objects.filter(shown)


def load_citations(citers: Sequence[CitesDecisions]) -> None:
    if citing := [citer for citer in citers if citer.has_citations]:
        revisions = Confirmation.objects.filter(supersedes=OuterRef("pk")).exclude(status=ConfirmationStatus.WITHDRAWN)
        cited = Confirmation.objects.select_related("project", "decided_by", "revoked_by").defer("body").order_by("id")
        revised_as = Subquery(revisions.order_by("-id").values("id")[:1])
        prefetch_related_objects(citing, Prefetch("cites", cited.annotate(revised_as=revised_as)))
