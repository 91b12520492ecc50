"""Edits JSON that may have comments and trailing commas, and leaves every byte outside the edit as it was."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|\A\ufeff")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()

Step = str | int


class _Member(NamedTuple):
    key: Step
    start: int
    value: int
    end: int


def load(text: str) -> Any:
    """Raises ValueError, with the line and column, for what is not JSON. An empty file is an empty object."""
    bare = _blank(_TRAILING_COMMA, _blank(_COMMENT, text))
    return json.loads(bare) if bare.strip() else {}


def put(text: str, path: Sequence[Step], value: Any) -> str:
    """Set the value at this path, making the objects on the way. An index past a list's end appends."""
    bare = _blank(_TRAILING_COMMA, _blank(_COMMENT, text))
    if not bare.strip():
        return put(text + ("\n" if text.strip("\ufeff\r\n") and text[-1] != "\n" else "") + "{}\n", path, value)
    start = len(bare) - len(bare.lstrip())
    for depth, step in enumerate(path):
        members = list(_members(bare, start))
        # Of two equal keys, readers take the last.
        member = next((member for member in reversed(members) if member.key == step), None)
        if member is None:
            for inner in reversed(path[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _append(text, bare, start, members, step, value)
        start = member.value
    end = _DECODER.raw_decode(bare, start)[1]
    return text[:start] + _render(text, bare, value, _indent_at(bare, start)) + text[end:]


def remove(text: str, path: Sequence[Step]) -> str:
    """Take out the member at this path, which must be there."""
    uncommented = _blank(_COMMENT, text)
    bare = _blank(_TRAILING_COMMA, uncommented)
    start = len(bare) - len(bare.lstrip())
    for step in path:
        opening, members = start, list(_members(bare, start))
        member = next(member for member in reversed(members) if member.key == step)
        start = member.value
    if member == members[-1] and len(members) > 1 and text[members[-2].end : member.start] == ", ":
        return text[: members[-2].end] + text[member.end :]
    comma = len(uncommented) - len(uncommented[member.end :].lstrip())
    if uncommented[comma] != ",":
        comma = uncommented.rfind(",", members[-2].end, member.start) if len(members) > 1 else -1
    if comma >= 0:
        text = f"{text[:comma]}\0{text[comma + 1 :]}"
    before, after = text[: member.start].rstrip(" \t"), text[member.end :].replace("\0", "")
    if before.endswith("\n"):
        alone = re.match(r"[ \t]*\r?\n", after)
        before = before[:-1].removesuffix("\r") if alone else text[: member.start]
    if len(members) == 1 and before.rstrip()[-1] + after.lstrip()[0] in ("{}", "[]") and not comments(before[opening:]):
        before, after = before.rstrip(), after.lstrip()
    return before.replace("\0", "") + after


def comments(text: str) -> int:
    return sum(match[0].startswith("/") for match in _COMMENT.finditer(text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Spaces in place of each match outside a string, so that every position stays where it was."""
    return pattern.sub(lambda match: match[1] or re.sub(r"[^\r\n]", " ", match[0]), text)


def _members(bare: str, start: int) -> Iterator[_Member]:
    place, index = start + 1, 0
    while bare[place := _skip(bare, place)] not in "]}":
        key: Step = index
        value = place
        if bare[start] == "{":
            key, value = _DECODER.raw_decode(bare, place)
            value = _skip(bare, value)
        end = _DECODER.raw_decode(bare, value)[1]
        yield _Member(key, place, value, end)
        place, index = end, index + 1


def _skip(bare: str, place: int) -> int:
    gap = _GAP.match(bare, place)
    return gap.end() if gap else place


def _append(text: str, bare: str, start: int, members: list[_Member], key: Step, value: Any) -> str:
    """In the container's own layout, so that `remove` gives back the text as it was."""
    last = members[-1].end if members else start + 1
    close = _skip(bare, last)
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    gap = text[last:close].rstrip()
    ending = text[last + len(gap) : close]
    if members and not ("\n" in ending and "\n" in bare[start : members[-1].start]):
        return f"{text[:last]}, {label}{json.dumps(value, ensure_ascii=False)}{text[last:]}"
    outer, newline = _indent_at(bare, start), _newline(text)
    indent = _indent_at(bare, members[-1].start) if members else outer + _unit(bare)
    added = f"{newline}{indent}{label}{_render(text, bare, value, indent)}"
    if not members:
        return text[:last] + gap + added + newline + outer + text[close:]
    has_comma = "," in _blank(_COMMENT, gap)
    return text[:last] + (f"{gap}{added}," if has_comma else f",{gap}{added}") + ending + text[close:]


def _render(text: str, bare: str, value: Any, indent: str) -> str:
    return json.dumps(value, indent=_unit(bare), ensure_ascii=False).replace("\n", _newline(text) + indent)


def _indent_at(bare: str, place: int) -> str:
    line = bare[bare.rfind("\n", 0, place) + 1 : place + 1]
    return "" if place == len(bare) - len(bare.lstrip()) else line[: len(line) - len(line.lstrip(" \t"))]


def _unit(bare: str) -> str:
    first = re.search(r'\n([ \t]+)"', bare)
    return first[1] if first else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
