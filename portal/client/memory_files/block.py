"""The marked block: the only part of a user's file that pull writes."""

import re
from collections.abc import Callable, Sequence

import webencodings

BEGIN = "<!-- portal:memory:begin (`portal memory pull` rewrites this block; write outside it) -->"
END = "<!-- portal:memory:end -->"
_MARKER = re.compile(r"(?<![^\r\n])[ \t]*<!-- *portal:memory:(begin|end)\b[^\r\n>]*-->[ \t]*(?![^\r\n])")
_LINE_END = re.compile(r"\r\n|\n|\r")
# It carries the bytes that are not UTF-8 through unchanged.
_AS_IT_WAS = "surrogateescape"


class Damaged(Exception):
    """Nobody can say where the user's text ends, so the file is left alone."""


def find(text: str) -> tuple[int, int] | None:
    """From the start of the first marker to the end of the second."""
    markers = list(_MARKER.finditer(text))
    if not markers:
        return None
    if [marker[1] for marker in markers] != ["begin", "end"]:
        lines = [str(len(_LINE_END.findall(text, 0, marker.start())) + 1) for marker in markers[:6]]
        raise Damaged(
            f"The portal:memory markers (line {', '.join(lines)}) are not one begin and one end. "
            "Delete them, and the pulled memory between them."
        )
    return markers[0].start(), markers[1].end()


def blanked(text: str) -> str:
    """The user's own text, on the lines where it stands."""
    start, end = find(text) or (0, 0)
    return text[:start] + "\n" * text.count("\n", start, end) + text[end:]


def decoded(content: bytes) -> tuple[str, str]:
    """The text after any byte-order mark, and its codec."""
    try:
        text, encoding = webencodings.decode(content, "utf-8", errors=_AS_IT_WAS)
        if "\0" not in text and content.endswith(text.encode(encoding.name, _AS_IT_WAS)):
            return text, encoding.name
    except UnicodeError:
        pass
    raise Damaged("This is not UTF-8 text. Save the file as UTF-8.")


def rewrite(content: bytes, lines: Sequence[str]) -> bytes:
    """The file with these lines as its block. With no lines, the file as it was before it had one."""
    return edited(content, lambda text: _with_block(text, lines))


def edited(content: bytes, edit: Callable[[str], str]) -> bytes:
    """The edited text, saved as the file was."""
    text, codec = decoded(content)
    mark = content.removesuffix(text.encode(codec, _AS_IT_WAS))
    return mark + edit(text).encode(codec, _AS_IT_WAS)


def newline_of(text: str) -> str:
    first = _LINE_END.search(text)
    return first[0] if first else "\n"


def _with_block(text: str, lines: Sequence[str]) -> str:
    newline = newline_of(text)
    block = newline.join([BEGIN, "", *lines, "", END])
    span = find(text)
    if span is None:
        if not lines:
            return text
        # A file with no line end at its end gets none after the block, which tells `_without` what was added.
        if text and not text.endswith(newline):
            return text + newline * 2 + block
        return text + (newline if text else "") + block + newline
    before, after = text[: span[0]], text[span[1] :]
    return before + block + after if lines else _without(before, after, newline)


def _without(before: str, after: str, newline: str) -> str:
    if before.endswith(newline * 2) and after in ("", newline):
        return before.removesuffix(newline if after else newline * 2)
    return before + after.removeprefix(newline)
