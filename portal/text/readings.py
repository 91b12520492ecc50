"""A text beside its folded form, in which a search's terms are looked for. Each text is folded once at most."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from itertools import accumulate, islice

from portal.text.spelling import fold_piece, pieces
from portal.text.words import pattern, plain

_PLACES_WEIGHED = 200


class Reading:
    """Only in lower case, which is many times faster than folding and moves nothing."""

    def __init__(self, text: str) -> None:
        self.text = text
        # "İ" is the one letter whose lower case is longer.
        self.folded = text.replace("İ", "i").lower().replace("ё", "е")

    def has(self, term: str) -> bool:
        return re.search(pattern(term), self.folded) is not None

    def how_many(self, wanted: Collection[str]) -> int:
        return sum(map(self.has, wanted))

    def places(self, wanted: Collection[str]) -> list[tuple[int, int, str]]:
        """Where the first few of each wanted term begin and end in the folded text, in order."""
        return sorted(
            (match.start(), match.end(), term)
            for term in wanted
            for match in islice(re.finditer(pattern(term), self.folded), _PLACES_WEIGHED)
        )

    def in_the_text(self, place: int) -> int:
        return place


class FullReading(Reading):
    """As the index reads it. Folding can change a text's length, as ß does."""

    def __init__(self, text: str) -> None:
        self.text, self._pieces = text, pieces(text)
        folded = list(map(fold_piece, self._pieces))
        self.folded = "".join(folded).replace("ё", "е")
        self._starts = [0, *accumulate(map(len, folded))]

    def in_the_text(self, place: int) -> int:
        index = bisect_right(self._starts, place) - 1
        piece = "".join(self._pieces[index : index + 1])
        within = bisect_left(range(len(piece)), place - self._starts[index], key=lambda end: len(plain(piece[:end])))
        return sum(map(len, self._pieces[:index])) + within


def read(texts: Sequence[str], wanted: Collection[str]) -> list[Reading]:
    """In full only if lower case does not bring out every term in one text or another."""
    quick = list(map(Reading, texts))
    if have_all(quick, wanted):
        return quick
    return [one if one.text.isascii() else FullReading(one.text) for one in quick]


def have_all(readings: Sequence[Reading], wanted: Collection[str]) -> bool:
    return all(any(one.has(term) for one in readings) for term in wanted)
