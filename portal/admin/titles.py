"""What refs stand for. The audit trail stores no text, so what is erased or pruned leaves it too."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import TextField, Value
from django.db.models.functions import Cast, Left

from portal import limits, refs
from portal.actors import Actor
from portal.admin import registry


def titles_of(actor: Actor, wanted: Iterable[str]) -> dict[str, str]:
    """By ref, in one query. What is gone, or is not this person's to see, is left out."""
    ids = defaultdict(set)
    for kind, pk in map(refs.split, wanted):
        ids[kind].add(pk)
    parts = [
        title.visible(actor)
        .filter(pk__in=ids[kind])
        .order_by()
        .annotate(ref_kind=Value(kind.value), ref_title=Left(Cast(title.text, TextField()), limits.LINE_CHARS))
        .values_list("pk", "ref_kind", "ref_title")
        for kind, title in registry.ref_titles.items()
        if kind in ids
    ]
    rows = parts[0].union(*parts[1:], all=True) if parts else []
    return {refs.Kind(kind).ref(pk): text for pk, kind, text in rows if text}
