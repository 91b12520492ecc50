"""What differs between two attempts at one file, worked out from their diffs against the same base."""

from collections import defaultdict
from itertools import groupby

from rapidfuzz.distance import Indel

from tasks.diffs.files import FileDiff
from tasks.diffs.lines import HUNK, Line, lines_of

_MOST_LINES, _MOST_BYTES = 5_000, 300_000
_CONTEXT = 3
_GAP = Line("note", "⋯")


class _Patch:
    """By the number of the base's line. What is added comes before that line."""

    def __init__(self, lines: list[Line]) -> None:
        self.base: dict[int, str] = {}
        self.removed: set[int] = set()
        self.added: dict[int, list[str]] = defaultdict(list)
        number = 1
        for line in lines:
            if line.kind == "added":
                self.added[number].append(line.text)
            elif line.kind != "note":
                self.base[number] = line.text
                if line.kind == "removed":
                    self.removed.add(number)
                number += 1
            elif hunk := HUNK.match(line.text.encode()):
                number = int(hunk[1]) + (hunk[2] == b",0")

    def applied_to(self, base: dict[int, str], places: list[int]) -> list[Line]:
        """As much of the resulting file as is known, with a note for each stretch that is not."""
        lines: list[Line] = []
        shift, follows = 0, 1
        for place in places:
            if place != follows:
                lines.append(Line("note", str(place)))
            for text in self.added.get(place, ()):
                lines.append(Line("kept", text, place + shift))
                shift += 1
            if place in self.removed:
                shift -= 1
            elif place in base:
                lines.append(Line("kept", base[place], place + shift))
            follows = place + (place in base)
        return lines


def between(earlier: FileDiff, later: FileDiff) -> list[Line]:
    """Empty if the diffs cannot tell: the base moved under the file, it is too large, or more than lines changed."""
    if _footing(earlier) != _footing(later):
        return []
    patches = []
    for file in (earlier, later):
        lines, end = lines_of(file, 0, most_lines=_MOST_LINES, most_bytes=_MOST_BYTES)
        if end < file.end:
            return []
        patches.append(_Patch(lines))
    first, second = patches
    base = first.base | second.base
    if not first.base.items() <= base.items():
        return []
    places = sorted({*base, *first.added, *second.added})
    return _around_changes(_compared(first.applied_to(base, places), second.applied_to(base, places)))


def _footing(file: FileDiff) -> tuple[object, ...]:
    unended = file.content.count(b"\n\\", file.start, file.end)
    return file.old_blob, file.old_name, file.mode, file.is_deleted, file.is_binary, unended


def _compared(old: list[Line], new: list[Line]) -> list[Line]:
    ids: dict[tuple[str, str], int] = {}
    coded = [[ids.setdefault((line.kind, line.text), len(ids)) for line in lines] for lines in (old, new)]
    lines: list[Line] = []
    for is_equal, group in groupby(Indel.opcodes(*coded).as_list(), key=lambda step: step[0] == "equal"):
        steps = list(group)
        before, after = old[steps[0][1] : steps[-1][2]], new[steps[0][3] : steps[-1][4]]
        if is_equal:
            lines += after
        else:
            for kind, changed in (("removed", before), ("added", after)):
                lines += [one if one.kind == "note" else Line(kind, one.text, one.number) for one in changed]
    return lines


def _around_changes(lines: list[Line]) -> list[Line]:
    changed = [place for place, line in enumerate(lines) if line.kind in ("added", "removed")]
    near = {place + step for place in changed for step in range(-_CONTEXT, _CONTEXT + 1)}
    shown = [line if place in near and line.kind != "note" else _GAP for place, line in enumerate(lines)]
    return (
        [line for line, after in zip(shown, [*shown[1:], _GAP], strict=True) if not (line is after is _GAP)]
        if changed
        else []
    )
