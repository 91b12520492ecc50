"""BM25 over the entries that one caller may see, with statistics from those alone.

No word is skipped and no list of entries is cut short. Every entry gets a rounded score, all at once by arithmetic
on bitmaps, and the best of those are scored exactly.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from governance.models import EntryTerms, Posting
from governance.recall import bitmaps, index
from governance.recall.terms import Wanted

_K1, _B = 1.2, 0.75
_SHORTLIST_BEYOND_LIMIT = 40
# A rounded score is the sum of so many of the weightiest terms, each in so many steps, times a factor for length.
_ROUNDED_TERMS, _WEIGHT_STEPS, _LENGTH_STEPS = 48, 63, 36


class Ranked(NamedTuple):
    has_every_word: bool
    score: float
    pk: int


@dataclass(frozen=True, slots=True)
class _Term:
    spellings: tuple[str, ...]
    weight: float
    # The entries that have it about so many times.
    entries: dict[int, int]


class View:
    """What the index says of some namespaces, for one question. Its sets of entries are bitmaps."""

    def __init__(
        self, namespaces: Collection[str], wanted: Sequence[Wanted], *, classes: Iterable[str], without: Iterable[int]
    ) -> None:
        self._wanted = wanted
        spellings = [one for term in wanted for one in term.spellings]
        asked = [index.EVERY_ENTRY, *index.LENGTH_PLANES, *map(index.of_class, classes)]
        asked += [*spellings, *(index.repeated(one, times) for one in spellings for times in index.REPEATS)]
        self._stored: dict[str, list[tuple[int, bytes]]] = defaultdict(list)
        postings = Posting.objects.filter(term__in=asked, namespace__in=namespaces)
        for term, block, entries in postings.values_list("term", "block", "entries"):
            self._stored[term].append((block, bytes(entries)))
        self._layout = bitmaps.Layout(block for block, _entries in self._stored[index.EVERY_ENTRY])
        self.everything = self._layout.union(self._stored[index.EVERY_ENTRY]) & ~self._layout.of(without)

    def of_classes(self, classes: Iterable[str]) -> int:
        return self._under(map(index.of_class, classes))

    def with_ids(self, pks: Iterable[int]) -> int:
        return self._layout.of(pks) & self.everything

    def best(self, among: int, limit: int) -> list[Ranked]:
        """Those with every word first, then by score, then the newest."""
        count = self.everything.bit_count()
        having = {one: self._under(one.spellings) for one in self._wanted}
        terms = [self._term(one, entries, count) for one, entries in having.items() if entries]
        among &= reduce(or_, having.values(), 0)
        if not among:
            return []
        complete = reduce(and_, (entries for one, entries in having.items() if one.is_word), among)
        lengths = [self._under([plane]) for plane in index.LENGTH_PLANES]
        average = sum(plane.bit_count() << place for place, plane in enumerate(lengths)) / count
        rounded = _rounded_scores(terms, [(length / average, group) for length, group in _by_length(lengths, among)])
        shortlist = bitmaps.greatest([*rounded, complete], among, limit + _SHORTLIST_BEYOND_LIMIT)
        is_complete = {self._layout.pk_at(place): bool(complete >> place & 1) for place in shortlist}
        entries = EntryTerms.objects.filter(pk__in=is_complete).values_list("pk", "terms", "length")
        scored = [Ranked(is_complete[pk], _score(terms, held, length / average), pk) for pk, held, length in entries]
        return sorted(scored, reverse=True)[:limit]

    def _under(self, names: Iterable[str]) -> int:
        return self._layout.union(stored for name in names for stored in self._stored[name]) & self.everything

    def _term(self, wanted: Wanted, entries: int, count: int) -> _Term:
        having = entries.bit_count()
        rarity = math.log(1 + (count - having + 0.5) / (having + 0.5))
        by_times = {}
        for times in reversed(index.REPEATS):
            if often := self._under(index.repeated(one, times) for one in wanted.spellings) & entries:
                by_times[times], entries = often, entries ^ often
        return _Term(wanted.spellings, wanted.weight * rarity, by_times | {1: entries})


def _gain(times: int, relative_length: float) -> float:
    return times * (_K1 + 1) / (times + _K1 * (1 - _B + _B * relative_length))


def _score(terms: Sequence[_Term], held: str, relative_length: float) -> float:
    counts = Counter(held.split())
    found = ((term, sum(counts.get(one, 0) for one in term.spellings)) for term in terms)
    return sum(term.weight * _gain(times, relative_length) for term, times in found if times)


def _rounded_scores(terms: Sequence[_Term], by_relative_length: Sequence[tuple[float, int]]) -> list[int]:
    """Length counts for less the more a word is repeated, so words are summed in three groups."""
    weightiest = sorted(terms, key=lambda term: -term.weight)[:_ROUNDED_TERMS]
    total: list[int] = []
    for typical, counts in ((1, [1]), (2, index.REPEATS[:2]), (5, index.REPEATS[2:])):
        at_average_length: list[int] = []
        for term in weightiest:
            steps = term.weight / weightiest[0].weight * _WEIGHT_STEPS
            gains = [(steps * _gain(times, 1), term.entries[times]) for times in counts if times in term.entries]
            at_average_length = bitmaps.plus(at_average_length, _planes(gains))
        if not at_average_length:
            continue
        factors = [
            (_LENGTH_STEPS * _gain(typical, length) / _gain(typical, 1), one) for length, one in by_relative_length
        ]
        total = bitmaps.plus(total, bitmaps.times(at_average_length, _planes(factors)))
    return total


def _planes(groups: Iterable[tuple[float, int]]) -> list[int]:
    return reduce(bitmaps.either, (bitmaps.planes_of(math.ceil(number), entries) for number, entries in groups), [])


def _by_length(planes: Sequence[int], entries: int, length: int = 0) -> Iterator[tuple[int, int]]:
    """The entries in groups, by the four leading bits of their length."""
    if not planes or length >> len(planes) >= 8:
        yield length, entries
        return
    *lower, highest = planes
    if longer := entries & highest:
        yield from _by_length(lower, longer, length | 1 << len(lower))
    if longer != entries:
        yield from _by_length(lower, entries ^ longer, length)
