"""Keeps a tool's result small enough for a model's context, and marks each place where it was cut."""

import json
import math
from dataclasses import dataclass
from typing import Any

from portal.client.rest import Json

RESULT_CHARS = 19_000
# Codex cuts the middle out past about 40,000 bytes, and Claude Code stops at 25,000 tokens.
RESULT_BYTES = 32_000
_SHORT_TEXT = 100
# Ten letters still fit when each text is this long and all of it needs escapes. A time is not cut.
_SHORTEST_TEXT = 40
# A list with a next page loses rows before its texts get shorter than this.
_LISTED_TEXT = 1000
# What a task asks for keeps this much, while there are notes and inputs to cut instead.
_WORDING = {("description",), ("done_when",)}
_WORDING_TEXT = 3000


def as_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def weight(text: str) -> int:
    """How much of RESULT_CHARS a text takes up: its characters, or its share of RESULT_BYTES if that is more."""
    return max(len(text), math.ceil(len(text.encode(errors="replace")) * RESULT_CHARS / RESULT_BYTES))


def fitted(result: Json, read_on: str) -> tuple[Json, str]:
    """The result and its JSON. Long texts are cut first, then the lists inside a row, and rows last."""
    cut = _Cut(read_on, paged="next_cursor" in result, chars=RESULT_CHARS, items=RESULT_CHARS, rows=RESULT_CHARS)
    shown = result
    while weight(text := as_text(shown)) > RESULT_CHARS:
        if not cut.tighten():
            shown = {"cut": text[: RESULT_CHARS // 3]}
        else:
            shown = cut.apply(result, ref=None, path=())
            for name, rows in result.items():
                if isinstance(rows, list) and len(rows) > cut.rows:
                    shown["cut"] = f"{len(rows) - cut.rows} more rows of `{name}` did not fit."
                    if cut.paged:
                        shown["next_cursor"] = rows[cut.rows - 1]["id"]
    return shown, text


@dataclass
class _Cut:
    read_on: str
    paged: bool
    chars: int
    items: int
    rows: int

    def tighten(self) -> bool:
        if self.paged and self.rows > 1 and self.chars < _LISTED_TEXT:
            self.rows = min(self.rows * 4 // 5, 200)
        elif self.chars > _SHORT_TEXT:
            self.chars = max(self.chars * 4 // 5, _SHORT_TEXT)
        elif self.items:
            self.items = min(self.items // 2, 16)
        elif self.chars > _SHORTEST_TEXT:
            self.chars = _SHORTEST_TEXT
        elif self.rows > 1:
            self.rows = min(self.rows * 4 // 5, 200)
        else:
            return False
        return True

    def apply(self, value: Any, *, ref: object, path: tuple[object, ...]) -> Any:
        """`ref` names the outermost object around this value, and `path` the way from there."""
        match value:
            case dict():
                if ref is None and (ref := value.get("ref") or value.get("id")):
                    path = ()
                return {name: self.apply(inner, ref=ref, path=(*path, name)) for name, inner in value.items()}
            case list() if not ref and len(path) == 1:
                return [self.apply(row, ref=None, path=(*path, 0)) for row in value[: self.rows]]
            case list():
                most = self.items
                kept = [self.apply(value[place], ref=ref, path=(*path, place)) for place in _worth_most(value, most)]
                return kept if len(value) <= most else [*kept, self._mark(f"{len(value) - most} more", ref, path, 0)]
            case str() if len(value) > (chars := self._chars_at(path)):
                rest = f"{len(value) - chars} more characters"
                return f"{value[:chars]}\n{self._mark(rest, ref, path, chars)}"
        return value

    def _chars_at(self, path: tuple[object, ...]) -> int:
        spared = path in _WORDING and self.items and not self.paged
        return max(self.chars, _WORDING_TEXT) if spared else self.chars

    def _mark(self, rest: str, ref: object, path: tuple[object, ...], offset: int) -> str:
        how = self.read_on.format(ref=ref, field=".".join(map(str, path)), offset=offset) if ref else "ask for less"
        return f"[cut: {rest}; {how}]"


def _worth_most(items: list[Any], most: int) -> list[int]:
    """Their places, in order. Of a history, such as notes, what people wrote and then the newest. Else the first."""
    places = list(range(len(items)))
    if len(items) > most and all(isinstance(one, dict) and "created_at" in one for one in items):
        places.sort(key=lambda place: (not items[place].get("person"), -place))
    return sorted(places[:most])
