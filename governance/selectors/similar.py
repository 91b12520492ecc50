from collections.abc import Sequence

from django.db.models import Count, OuterRef, Subquery

from governance import likeness
from governance.models import OPEN_STAGES, Bucket, Memory, Status

_SHORTLIST = 24
_SHOWN = 5


def similar_to(text: str, namespaces: Sequence[str], *, but: Sequence[int] = ()) -> list[Memory]:
    """Entries in force and open candidates that read nearly the same, the nearest first."""
    found = Bucket.objects.filter(cell__in=likeness.cells_to_search(likeness.bands_of(text), namespaces))
    # Not a join: until it has statistics on a fresh import, PostgreSQL would join from every entry in force.
    status = Subquery(Memory.objects.filter(pk=OuterRef("memory")).values("status"))
    alive = found.alias(status=status).filter(status__in=[Status.IN_FORCE, *OPEN_STAGES])
    shortlist = alive.values("memory").annotate(shared=Count("*")).order_by("-shared", "-memory_id").values("memory")
    scored = [
        (likeness.nearness(text, other.text), other.pk, other)
        for other in Memory.objects.filter(pk__in=shortlist[:_SHORTLIST])
        if other.pk not in but and other.namespace in namespaces
    ]
    return [other for score, _pk, other in sorted(scored, reverse=True)[:_SHOWN] if score >= likeness.NEAR]
