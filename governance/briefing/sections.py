"""The parts of a briefing, and how text from others is set in it."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

# Counting stops here, so that a briefing does not slow down as the store grows.
MOST_COUNTED = 1_000
# Line breaks that JSON leaves alone, and controls that reorder or hide text.
_UNSEEN = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\U000e0000-\U000e007f]")


@dataclass(frozen=True, slots=True)
class Item:
    line: str
    facts: dict[str, Any]

    @property
    def cost(self) -> int:
        return len(f"- {self.line}\n")


@dataclass(slots=True, kw_only=True)
class Section:
    """`read` gives up to so many items, the most important first. `count` is asked only if some may be left."""

    name: str
    title: str
    fetch: str
    read: Callable[[int], Iterable[Item]]
    count: Callable[[], int]
    most: int = MOST_COUNTED
    shown: list[Item] = field(default_factory=list)
    total: int = 0

    @property
    def heading(self) -> str:
        return f"\n## {self.title}\n"

    @property
    def items(self) -> list[dict[str, Any]]:
        return [item.facts for item in self.shown]

    @property
    def left_out(self) -> int:
        return self.total - len(self.shown)

    @property
    def left_out_exact(self) -> bool:
        return self.total < MOST_COUNTED


def quoted(text: str) -> str:
    """As a JSON string: one line that its own quotation marks cannot end."""
    return _UNSEEN.sub(lambda match: json.dumps(match[0])[1:-1], json.dumps(text, ensure_ascii=False))


def in_own_voice(text: str) -> str:
    """A person's line stands as it is. Several lines are quoted, since one of them could read as a heading."""
    return text if text.isprintable() else quoted(text)
