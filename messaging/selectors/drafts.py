"""Which earlier draft a revision is compared with."""

from collections.abc import Sequence

from django.db.models import BigIntegerField, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

from messaging.models import Confirmation


def compared_with(revisions: Sequence[Confirmation]) -> dict[int, Confirmation]:
    """By each one's id, the last draft that a person decided, or else the first. Drafts between them hide nothing."""
    family = Q(first_draft=OuterRef("first_draft")) | Q(pk=OuterRef("first_draft"))
    decided = Confirmation.objects.filter(family, pk__lt=OuterRef("pk"), decided_by__isnull=False)
    last = Subquery(decided.order_by("-ended_at", "-pk").values("pk")[:1])
    revised = Confirmation.objects.filter(pk__in=[one.pk for one in revisions if one.first_draft])
    ids = dict(revised.values_list("pk", Coalesce(last, "first_draft", output_field=BigIntegerField())))
    drafts = Confirmation.objects.select_related("decided_by", "revoked_by").in_bulk(ids.values())
    return {pk: drafts[earlier] for pk, earlier in ids.items()}
