"""The numbered lines of one file's diff, a part at a time."""

import re
from dataclasses import dataclass

from tasks.diffs.files import FileDiff, text_of

HUNK = re.compile(rb"@@ -(\d{1,12})(,\d{1,12})? \+(\d{1,12})(?:,\d{1,12})? @@")
_KINDS = {b"+": "added", b"-": "removed", b" ": "kept"}


@dataclass(frozen=True)
class Line:
    kind: str  # `added`, `removed`, `kept`, or `note` for a hunk's header and the like.
    text: str
    # In the old file if it was removed, and else in the new one.
    number: int | None = None


def lines_of(file: FileDiff, start: int, *, most_lines: int, most_bytes: int) -> tuple[list[Line], int]:
    """From this byte, and where the next part starts. A line longer than a part goes on in the next."""
    content, place = file.content, max(start, file.body)
    limit = min(file.end, place + most_bytes)
    line_start = max(content.rfind(b"\n", file.start, place) + 1, file.start)
    old, new = _numbers_at(file, line_start)
    lines: list[Line] = []
    while place < limit and len(lines) < most_lines:
        end = content.find(b"\n", place, limit) + 1
        if not end and limit < file.end and lines:
            break
        end = end or _whole_character(content, limit)
        kind = _KINDS.get(content[line_start : line_start + 1], "note")
        if hunk := HUNK.match(content, line_start, file.end):
            old, new = int(hunk[1]), int(hunk[3])
        text = text_of(content[place + (place == line_start and kind != "note") : end]).removesuffix("\n")
        lines.append(Line(kind, text, None if kind == "note" else (old if kind == "removed" else new) or None))
        if old or new:
            old, new = old + (kind in ("kept", "removed")), new + (kind in ("kept", "added"))
        line_start = place = end
    return lines, place


def _numbers_at(file: FileDiff, place: int) -> tuple[int, int]:
    content = file.content
    before = content.rfind(b"\n@@ ", file.start, place)
    if before < 0 or not (hunk := HUNK.match(content, before + 1)):
        return 0, 0
    kept, removed, added = (content.count(sign, before, place) for sign in (b"\n ", b"\n-", b"\n+"))
    return int(hunk[1]) + kept + removed, int(hunk[3]) + kept + added


def _whole_character(content: bytes, end: int) -> int:
    """Goes on to the end of a character of UTF-8."""
    return next((at for at in range(end, end + 4) if at >= len(content) or content[at] & 0xC0 != 0x80), end)
