"""The place in a text where a search matched."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass

from portal.text.readings import FullReading, Reading, read

_CHARS = 200
_LEAD_IN_CHARS = 40


@dataclass(frozen=True, slots=True)
class Excerpt:
    text: str
    # Where each match begins and ends in it.
    matches: list[tuple[int, int]]

    @property
    def pieces(self) -> list[tuple[str, bool]]:
        """All of the text, and whether each piece matched."""
        found, done = [], 0
        for start, end in self.matches:
            found += [(self.text[done:start], False), (self.text[max(start, done) : end], True)]
            done = max(done, end)
        return [piece for piece in [*found, (self.text[done:], False)] if piece[0]]


def excerpt(text: str, wanted: Collection[str] = ()) -> Excerpt:
    return excerpt_of(read([text], wanted)[0] if wanted else Reading(text[: _CHARS + 1]), wanted)


def excerpt_of(reading: Reading, wanted: Collection[str]) -> Excerpt:
    """From just before the first place that has the most of the terms, or else from the beginning."""
    text, found = reading.text, reading.places(wanted)

    def terms_from(first: int) -> int:
        last = bisect_left(found, (found[first][0] + _CHARS - _LEAD_IN_CHARS,))
        return len({term for _start, _end, term in found[first:last]})

    place = found[max(range(len(found)), key=terms_from)][0] if found else 0
    start = max(reading.in_the_text(place) - _LEAD_IN_CHARS, 0)
    end = start + _CHARS
    shown = " ".join(text[start:end].split())
    before, after = "…" if start else "", "…" if end < len(text) else ""
    seen = Reading(shown) if shown.isascii() or not wanted else FullReading(shown)
    matches = [
        (len(before) + seen.in_the_text(first), len(before) + seen.in_the_text(last))
        for first, last, _term in seen.places(wanted)
    ]
    return Excerpt(before + shown + after, matches)
