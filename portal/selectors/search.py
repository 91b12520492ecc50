"""One search over every kind of thing. Each app registers its own kinds in its `plugins.py`."""

import heapq
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from portal import refs
from portal.actors import Actor
from portal.db.search import terms_to_find
from portal.selectors.book import projects_visible_to
from portal.selectors.matches import Place, found_in, near_terms, nearest_in, places_in
from portal.text.excerpts import excerpt
from portal.text.words import bare

_MOST_NEAREST = 10


@dataclass(frozen=True)
class Hit:
    kind: str
    id: int
    ref: str
    title: str
    excerpt: str
    status: str | None
    created_at: datetime
    matched_in: str | None = None


@dataclass(frozen=True, kw_only=True)
class Searchable:
    kind: str
    visible_to: Callable[[Actor], QuerySet]
    # The first is the title, and the last is quoted unless another place matched.
    fields: tuple[str, ...]
    ref: refs.Kind | None
    # These come after all else.
    notices: Q | None = None
    # The field with the id in its ref, for a row that has no ref of its own.
    opens: str = "pk"

    def hit(self, row: Any, place: Place | None) -> Hit:
        title, has_title = getattr(row, self.fields[0]), len(self.fields) > 1
        is_quoted = place and not (has_title and place.name == self.fields[0])
        return Hit(
            kind=self.kind,
            id=getattr(row, self.opens),
            ref=self.ref.ref(getattr(row, self.opens)) if self.ref else title,
            title=title if has_title else excerpt(title).text,
            excerpt=(place.excerpt if place and is_quoted else excerpt(getattr(row, self.fields[-1]))).text,
            status=getattr(row, "status", None),
            created_at=row.created_at,
            matched_in=place.name if place else None,
        )


class _Found(NamedTuple):
    source: Searchable
    row: Any
    # What a cursor calls the rows that it is one of.
    stream: str


KINDS: dict[str, Searchable] = {}


def register(
    kind: str,
    visible_to: Callable[[Actor], QuerySet],
    *fields: str,
    ref: refs.Kind | None = None,
    notices: Q | None = None,
    opens: str = "pk",
) -> None:
    """`visible_to` must give only rows whose `fields` the actor may read: a match would betray the others' words."""
    KINDS[kind] = Searchable(kind=kind, visible_to=visible_to, fields=fields, ref=ref, notices=notices, opens=opens)


register("project", projects_visible_to, "address", "qualified", "description")


def search(
    actor: Actor, words: str, *, kinds: list[str], limit: int, before: Mapping[str, int]
) -> tuple[list[Hit], dict[str, int] | None]:
    """A page of hits, and the `before` of the next page.

    What a ref or a number names is first, then the newest, and the portal's own notices are last.
    """
    ref_kind, number = refs.split(bare(words))
    found: list[_Found] = []
    written, notices = [], []
    for source in (KINDS[kind] for kind in kinds):
        visible = source.visible_to(actor)
        rows = found_in(visible, words, *source.fields, role=actor.role).order_by("-pk")
        if number and source.ref and source.opens == "pk" and ref_kind in (None, source.ref):
            rows = rows.exclude(pk=number)
            if (stream := f"named-{source.kind}") not in before:
                found += [_Found(source, row, stream) for row in visible.filter(pk=number)]
        written.append((source, rows.exclude(source.notices) if source.notices else rows, source.kind))
        if source.notices:
            notices.append((source, rows.filter(source.notices), f"notice-{source.kind}"))
    for streams in (written, notices):
        if (room := limit + 1 - len(found)) > 0:
            found += _newest(streams, before, room)
    passed = {one.stream: one.row.pk for one in found[:limit]}
    return _hits(actor, found[:limit], terms_to_find(words)), {**before, **passed} if len(found) > limit else None


def nearest(actor: Actor, words: str, *, kinds: list[str], limit: int) -> list[Hit]:
    """For when nothing has all the words: what has the most of them, with the portal's own notices last."""
    ranked, most = [], min(limit, _MOST_NEAREST)
    for source in (KINDS[kind] for kind in kinds):
        visible = source.visible_to(actor)
        for rank, row in nearest_rows(actor, visible, words, source.fields, notices=source.notices, most=most):
            ranked.append(((*rank, row.created_at), _Found(source, row, source.kind)))
    ranked.sort(key=lambda one: one[0], reverse=True)
    return _hits(actor, [found for _rank, found in ranked[:most]], near_terms(words))


def nearest_rows(
    actor: Actor, rows: QuerySet, words: str, fields: Sequence[str], *, notices: Q | None, most: int
) -> list[tuple[tuple[bool, float], Any]]:
    """The nearest first, each with its rank."""
    found: list[tuple[tuple[bool, float], Any]] = []
    for is_written, some in (
        [(True, rows.exclude(notices)), (False, rows.filter(notices))] if notices else [(True, rows)]
    ):
        if len(found) < most and (nearness := nearest_in(some, words, *fields, role=actor.role)):
            pks = sorted(nearness, key=lambda pk: (nearness[pk], pk), reverse=True)[: most - len(found)]
            loaded = {row.pk: row for row in some.filter(pk__in=pks)}
            found += [((is_written, nearness[pk]), loaded[pk]) for pk in pks if pk in loaded]
    return found


def _newest(streams: Sequence[tuple[Searchable, QuerySet, str]], before: Mapping[str, int], most: int) -> list[_Found]:
    heads = [
        [_Found(source, row, name) for row in (rows.filter(pk__lt=before[name]) if name in before else rows)[:most]]
        for source, rows, name in streams
    ]
    return list(islice(heapq.merge(*heads, key=lambda found: found.row.created_at, reverse=True), most))


def _hits(actor: Actor, found: Sequence[_Found], wanted: Collection[str]) -> list[Hit]:
    places = {
        kind: places_in([one.row for one in found if one.source is source], wanted, *source.fields, role=actor.role)
        for kind, source in KINDS.items()
    }
    return [one.source.hit(one.row, places[one.source.kind].get(one.row.pk)) for one in found]
