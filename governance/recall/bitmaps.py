"""Sets of entries as the bits of an integer, so that one operation handles all of them.

A number for each entry is held in *planes*: the first has every entry's lowest bit, the second its next, and so on.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

BLOCK = 8192
_BYTES = BLOCK // 8
_MOST_LISTED = 32


def packed(bits: int) -> bytes:
    """One block, for storage. Most words are rare, so a few entries are listed and only many take a whole bitmap."""
    if (count := bits.bit_count()) > _MOST_LISTED:
        return bits.to_bytes(_BYTES, "little")
    return struct.pack(f"<{count}H", *members(bits))


def unpacked(stored: bytes) -> int:
    if len(stored) == _BYTES:
        return int.from_bytes(stored, "little")
    return sum(1 << place for place in struct.unpack(f"<{len(stored) // 2}H", stored))


def members(bits: int) -> Iterator[int]:
    """From the highest."""
    while bits:
        yield (place := bits.bit_length() - 1)
        bits ^= 1 << place


class Layout:
    """Lays the blocks that are in use side by side, so that the ids between them cost nothing."""

    def __init__(self, blocks: Iterable[int]) -> None:
        self._blocks = sorted(set(blocks))
        self._starts = {block: place * BLOCK for place, block in enumerate(self._blocks)}

    def union(self, stored: Iterable[tuple[int, bytes]]) -> int:
        blocks: dict[int, int] = {}
        for block, entries in stored:
            blocks[block] = blocks.get(block, 0) | unpacked(entries)
        bits = 0
        for block, entries_in_block in blocks.items():
            bits |= entries_in_block << self._starts[block]
        return bits

    def of(self, pks: Iterable[int]) -> int:
        bits = bytearray(len(self._blocks) * _BYTES)
        for block, place in (divmod(pk, BLOCK) for pk in pks):
            if block in self._starts:
                bits[(self._starts[block] + place) // 8] |= 1 << place % 8
        return int.from_bytes(bits, "little")

    def pk_at(self, place: int) -> int:
        return self._blocks[place // BLOCK] * BLOCK + place % BLOCK


def planes_of(number: int, entries: int) -> list[int]:
    """This number for these entries, and 0 for the others."""
    return [entries if number >> place & 1 else 0 for place in range(number.bit_length())]


def either(one: Sequence[int], other: Sequence[int]) -> list[int]:
    """The sum, where no entry has a number in both."""
    return [first | second if second else first for first, second in zip_longest(one, other, fillvalue=0)]


def plus(one: Sequence[int], other: Sequence[int]) -> list[int]:
    total, carry = [], 0
    for first, second in zip_longest(one, other, fillvalue=0):
        odd = first ^ second if second else first
        total.append(odd ^ carry if carry else odd)
        carry = first & second | odd & carry
    return [*total, carry] if carry else total


def times(one: Sequence[int], other: Sequence[int]) -> list[int]:
    total: list[int] = []
    for shift, entries in enumerate(other):
        total = total[:shift] + [0] * (shift - len(total)) + plus(total[shift:], [plane & entries for plane in one])
    return total


def greatest(planes: Sequence[int], among: int, count: int) -> list[int]:
    """The places of so many entries with the greatest numbers, in no order. Of equals, the highest places."""
    sure = 0
    for plane in reversed(planes):
        higher = among & plane
        if (sure | higher).bit_count() > count:
            among = higher
        else:
            sure, among = sure | higher, among ^ higher
    found = list(members(sure))
    return found + [place for _, place in zip(range(count - len(found)), members(among), strict=False)]
