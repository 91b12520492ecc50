"""Text that is valid, and costly to normalise, fold, cut into words or match. For the tests and the benchmark."""

from collections.abc import Callable
from functools import partial
from random import Random

Maker = Callable[[int, Random], str]


def _repeated(unit: str, length: int, random: Random) -> str:
    return (unit * length)[:length]


def _drawn(first: int, last: int, length: int, random: Random) -> str:
    return "".join(map(chr, random.choices(range(first, last + 1), k=length)))


def _unsorted(high: str, low: str, length: int, random: Random) -> str:
    """Normalising moves each of the second half past all of the first."""
    return f"a{high * (length // 2)}{low * length}"[:length]


AWKWARD: dict[str, Maker] = {
    "unsorted accents": partial(_unsorted, "\u0301", "\u0316"),
    "accents that decompose": partial(_unsorted, "\u0344", "\u0f73"),
    "letters that become accents": partial(_unsorted, "\u0301", "\uff9e"),
    "accents beyond the BMP": partial(_unsorted, "\U0001d185", "\U0001d167"),
    "any accents": partial(_drawn, 0x300, 0x36F),
    "the widest ligature": partial(_repeated, "\ufdfa"),
    "ligatures among letters": partial(_repeated, "\ufdfa" + "ﬃ" * 22),
    "squared words": partial(_drawn, 0x3300, 0x33FF),
    "numbers in brackets": partial(_drawn, 0x2474, 0x24B5),
    "letters that fold to several": partial(_repeated, "ΐßİᾷ"),
    "full-width letters": partial(_drawn, 0xFF41, 0xFF5A),
    "mathematical letters": partial(_drawn, 0x1D400, 0x1D433),
    "Hangul in parts": partial(_repeated, "\u1112\u1161\u11ab"),
    "rare ideographs": partial(_drawn, 0x20000, 0x2A6D6),
    "private use": partial(_drawn, 0xF0000, 0xFFFFD),
    "joined emoji": partial(_repeated, "👩\u200d"),
    "invisible signs": partial(_repeated, "a\u202e\u200b\ufeff\u2066\U000e0041"),
    "odd spaces": partial(_repeated, "a\u3000\xa0\u2003"),
    "line breaks and controls": partial(_repeated, "a\u2028\x85\x1b\x0c\r"),
    "other digits": partial(_repeated, "٣²①"),
    "non-characters": partial(_repeated, "a\uffff\U0010ffff\ufffd"),
}


def mixed(length: int, random: Random) -> str:
    """Stretches of four kinds."""
    makers = random.sample(list(AWKWARD.values()), 4)
    return "".join(make(length // 4 + 1, random) for make in makers)[:length]
