"""Which rows some words find: by their own text, by that of their parts, or by their ref."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db.models import Model, QuerySet

from portal import limits, refs
from portal.db.search import INDEXED, having, models_having, terms_to_find, text_of
from portal.models import Role
from portal.text.excerpts import Excerpt, excerpt_of
from portal.text.readings import have_all, read
from portal.text.stems import FUNCTION_WORDS, stem
from portal.text.words import bare

M = TypeVar("M", bound=Model)
Ids = QuerySet[Any, Any]

# The nearest are chosen among so many of the newest rows for each word.
_NEAR_EACH_WORD = 1000
_SHORTEST_STEM = 3


@dataclass(frozen=True)
class Part:
    """What is shown with a row and finds it, as a note does its task. Its model must be indexed.

    `rows` gives those that a role may read, or with None a person, who sees the row. Each has the row's id as `whole`.
    """

    name: str
    model: type[Model]
    rows: Callable[[Role | None], QuerySet]
    ref: refs.Kind | None = None


@dataclass(frozen=True, slots=True)
class Place:
    """Where a row matched: the name of a field or of a part."""

    name: str
    excerpt: Excerpt


PARTS: dict[type[Model], list[Part]] = defaultdict(list)
REFS: dict[type[Model], refs.Kind] = {}


def found_in(rows: QuerySet[M], words: str, *fields: str, role: Role | None) -> QuerySet[M]:
    """Those that have all the words in one place, and the one that a ref names. A person has no `role`."""
    wanted = terms_to_find(words)
    if not wanted:
        return rows
    model, (kind, number) = _model_of(rows), refs.split(bare(words))
    named: list[Ids] = [model._base_manager.filter(pk=number).values("pk")] if kind and kind is REFS.get(model) else []
    named += [part.rows(role).filter(pk=number).values("whole") for part in PARTS[model] if kind and part.ref is kind]
    return _having(rows, wanted, fields, [*named, *_wholes(PARTS[model], wanted, role)])


def nearest_in(rows: QuerySet, words: str, *fields: str, role: Role | None) -> dict[int, float]:
    """The ids of those that have some of the words, and how near each is. A rare word counts for more."""
    nearness: dict[int, float] = defaultdict(float)
    model = _model_of(rows)
    for term in near_terms(words):
        # Most words are in few kinds of thing, and asking the index costs far less than building these queries.
        holders = models_having(term)
        parts = [part for part in PARTS[model] if part.model in holders]
        if model in INDEXED and model not in holders and not parts:
            continue
        others = _wholes(parts, [term], role)
        found = _having(rows, [term], fields, others).order_by("-pk").values_list("pk", flat=True)
        for pk in (pks := set(found[:_NEAR_EACH_WORD])):
            nearness[pk] += 1 + 1 / math.log2(2 + len(pks))
    return nearness


def near_terms(words: str) -> list[str]:
    """Without signs and function words, and each cut to its stem. Nothing is near a ref or a number."""
    if refs.split(bare(words))[1]:
        return []
    kept = [term for term in terms_to_find(words) if re.match(r"\w", term) and term not in FUNCTION_WORDS]
    stems = [root if len(root := stem(term)) >= _SHORTEST_STEM and term.startswith(root) else term for term in kept]
    return [term for term in dict.fromkeys(stems) if len(term) > 1 or not term.isascii()][: limits.SEARCH_WORDS]


def places_in(rows: Sequence[Any], wanted: Collection[str], *fields: str, role: Role | None) -> dict[int, Place]:
    """For each row's id, the field or part that has the most of the terms. Of equals, the last field wins."""
    if not rows or not wanted:
        return {}
    model = _model_of(type(rows[0])._base_manager.all())
    names = list(dict.fromkeys([*fields[-1:], *fields, *_fields_of(model)]))
    own = {row.pk: read([text_of(getattr(row, name, "")) for name in names], wanted) for row in rows}
    texts = {pk: list(zip(names, readings, strict=True)) for pk, readings in own.items()}
    lacking = [pk for pk, readings in own.items() if not have_all(readings, wanted)]
    for part in PARTS[model] if lacking else []:
        for one in _some_of(part.rows(role).filter(whole__in=lacking), wanted):
            text = text_of([getattr(one, name) for name in _fields_of(type(one))])
            [reading] = read([f"{part.ref.ref(one.pk)} {text}" if part.ref else text], wanted)
            texts[one.whole].append((part.name, reading))
    best = {pk: max(found, key=lambda one: one[1].how_many(wanted)) for pk, found in texts.items()}
    return {pk: Place(name, shown) for pk, (name, one) in best.items() if (shown := excerpt_of(one, wanted)).matches}


def _some_of(parts: QuerySet, wanted: Collection[str]) -> list[Any]:
    """Those with all the terms, and a page of the latest, in which the nearest place may be."""
    latest = parts.order_by("-pk")
    return [*having(latest, wanted)[: limits.PAGE], *latest[: limits.DEFAULT_PAGE]]


def _wholes(parts: Sequence[Part], wanted: Collection[str], role: Role | None) -> list[Ids]:
    return [having(part.rows(role), wanted).values("whole") for part in parts]


def _having(rows: QuerySet[M], wanted: Collection[str], fields: Sequence[str], others: list[Ids]) -> QuerySet[M]:
    if not others:
        return having(rows, wanted, *fields)
    own = having(_model_of(rows)._base_manager.order_by(), wanted, *fields).values("pk")
    # A union, since PostgreSQL tests an OR of subqueries on every row.
    return rows.filter(pk__in=own.union(*(other.order_by() for other in others), all=True))


def _model_of(rows: QuerySet) -> type[Model]:
    model: type[Model] = rows.model._meta.concrete_model or rows.model
    return model


def _fields_of(model: type[Model]) -> tuple[str, ...]:
    return INDEXED[model].fields if model in INDEXED else ()
