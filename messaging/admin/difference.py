"""What changed between two drafts."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from messaging.models import Confirmation

# Matching takes more than linear time, so a longer stretch is shown as replaced whole.
_MOST_COMPARED = 400


class Piece(NamedTuple):
    kind: str  # same, removed, added, or skipped for unchanged lines that are left out.
    text: str


def between(earlier: Confirmation, later: Confirmation) -> list[Piece]:
    """It covers all that the digest covers. Empty if nothing changed."""
    old, new = _lines(earlier), _lines(later)
    pieces: list[Piece] = []
    stretches = _stretches(old, new) if old != new else []
    for number, (same, before, after) in enumerate(stretches, 1):
        if not same:
            pieces += _by_word("".join(before), "".join(after))
        elif len(before) > 3:
            head = [Piece("same", before[0])] if pieces else []
            tail = [Piece("same", before[-1])] if number < len(stretches) else []
            pieces += [*head, Piece("skipped", ""), *tail]
        else:
            pieces.append(Piece("same", "".join(before)))
    return pieces


def _lines(draft: Confirmation) -> list[str]:
    options = [f"○ {option}" for option in draft.options]
    files = [f"{file.name} (sha256 {file.sha256[:12]})" for file in draft.files]
    return [f"{line}\n" for line in [draft.subject, "", *draft.body.splitlines(), *options, *files]]


def _by_word(before: str, after: str) -> list[Piece]:
    pieces = []
    for same, old, new in _stretches(*(re.findall(r" ?\w+|\W", text) for text in (before, after))):
        sides = [("same", old)] if same else [("removed", old), ("added", new)]
        pieces += [Piece(kind, "".join(words)) for kind, words in sides if words]
    return pieces


def _stretches(old: list[str], new: list[str]) -> list[tuple[bool, list[str], list[str]]]:
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    middle = [(False, before, after)]
    if max(len(before), len(after)) <= _MOST_COMPARED:
        opcodes = SequenceMatcher(None, before, after).get_opcodes()
        middle = [(tag == "equal", before[a:b], after[c:d]) for tag, a, b, c, d in opcodes]
    ends = old[:head], old[len(old) - tail :]
    return [one for one in [(True, ends[0], ends[0]), *middle, (True, ends[1], ends[1])] if one[1] or one[2]]


def _shared_start(old: list[str], new: list[str]) -> int:
    return next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
