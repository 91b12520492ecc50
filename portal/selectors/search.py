"""One search over every kind of thing. Each app registers its own kinds in `AppConfig.ready`."""

import heapq
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any

from django.db.models import QuerySet

from portal import refs
from portal.actors import Actor
from portal.db.search import matching
from portal.selectors.book import projects_visible_to
from portal.text.spelling import fold

_EXCERPT_CHARS = 200
_LEAD_IN_CHARS = 40


@dataclass(frozen=True)
class Hit:
    kind: str
    id: int
    ref: str
    title: str
    excerpt: str
    status: str | None
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class Searchable:
    kind: str
    visible_to: Callable[[Actor], QuerySet]
    # The first is the title, and the last is quoted.
    fields: tuple[str, ...]
    ref: refs.Kind | None

    def hit(self, row: Any, words: str) -> Hit:
        title = getattr(row, self.fields[0])
        return Hit(
            kind=self.kind,
            id=row.pk,
            ref=self.ref.ref(row.pk) if self.ref else title,
            title=title if len(self.fields) > 1 else _excerpt(title, ""),
            excerpt=_excerpt(getattr(row, self.fields[-1]), words),
            status=getattr(row, "status", None),
            created_at=row.created_at,
        )


KINDS: dict[str, Searchable] = {}


def register(kind: str, visible_to: Callable[[Actor], QuerySet], *fields: str, ref: refs.Kind | None = None) -> None:
    """`visible_to` must give only rows whose `fields` the actor may read: a match would betray the others' words."""
    KINDS[kind] = Searchable(kind=kind, visible_to=visible_to, fields=fields, ref=ref)


register("project", projects_visible_to, "address", "qualified", "description")


def search(
    actor: Actor, words: str, *, kinds: list[str], limit: int, before: Mapping[str, int]
) -> tuple[list[Hit], dict[str, int] | None]:
    """A page of hits, and the `before` of the next page. What a ref or a number names is first, then the newest."""
    ref_kind, number = refs.split(words)
    named: list[Hit] = []
    streams = []
    for source in (KINDS[kind] for kind in kinds):
        visible = source.visible_to(actor)
        rows = matching(visible, words, *source.fields).order_by("-pk")
        if number and source.ref and ref_kind in (None, source.ref):
            rows = rows.exclude(pk=number)
            if f"named-{source.kind}" not in before:
                named += [source.hit(row, "") for row in visible.filter(pk=number)]
        if source.kind in before:
            rows = rows.filter(pk__lt=before[source.kind])
        streams.append([(source, row) for row in rows[: limit + 1]])
    newest = heapq.merge(*streams, key=lambda found: found[1].created_at, reverse=True)
    hits = [*named, *(source.hit(row, words) for source, row in islice(newest, limit + 1))]
    passed = {(f"named-{hit.kind}" if hit in named else hit.kind): hit.id for hit in hits[:limit]}
    return hits[:limit], {**before, **passed} if len(hits) > limit else None


def _excerpt(text: str, words: str) -> str:
    """From just before the first word that matches."""
    folded = fold(text)
    found = min((place for word in fold(words).split() if (place := folded.find(word)) >= 0), default=0)
    # Folding can change the length, so the place is a proportion.
    start = max(found * len(text) // max(len(folded), 1) - _LEAD_IN_CHARS, 0)
    end = start + _EXCERPT_CHARS
    return ("…" if start else "") + " ".join(text[start:end].split()) + ("…" if end < len(text) else "")
