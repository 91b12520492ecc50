"""A message's text. It has no markup: an agent's words are marked by position, and each of their lines by a bar."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from messaging.telegram.bot_api import units
from portal.text.printed import spelled_out

_BAR = "│ "
# Telegram drops these three marks.
_DROPPED = re.compile("[\u030a\u0333\u033f]")


class Part(NamedTuple):
    """`entity` is Telegram's name for its look. Inside `pre` and `code`, nothing becomes a link or a command."""

    text: str
    entity: str = ""


def said(words: object) -> Part:
    return Part(str(words))


def quoted(words: str) -> Part:
    lines = plain(words.replace("\r\n", "\n")).split("\n")
    return Part("\n".join(_BAR + line for line in lines), "pre")


def plain(words: str) -> str:
    return _DROPPED.sub(lambda found: ascii(found[0])[1:-1], spelled_out(words))


def size(parts: Sequence[Part]) -> int:
    """With a line break after each."""
    return sum(units(part.text) + 1 for part in parts)


def cut(parts: Sequence[Part], room: int) -> list[Part]:
    kept: list[Part] = []
    for part in parts:
        if size([part]) > room:
            start = part.text.encode("utf-16-le")[: max(room - 2, 0) * 2].decode("utf-16-le", "ignore")
            return [*kept, Part(f"{start}…", part.entity)] if start else kept
        kept.append(part)
        room -= size([part])
    return kept


def as_parameters(parts: Sequence[Part]) -> dict[str, Any]:
    entities, offset = [], 0
    for part in parts:
        if part.entity:
            entities.append({"type": part.entity, "offset": offset, "length": units(part.text)})
        offset += size([part])
    text = "\n".join(part.text for part in parts)
    return {"text": text, "entities": entities, "link_preview_options": {"is_disabled": True}}
