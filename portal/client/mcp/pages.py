"""Long text, a page at a time. Each page gives the `next_offset`, or null at the end."""

import codecs
import io
from typing import Any

from portal.client.errors import Refused
from portal.client.mcp.api import Api
from portal.client.mcp.fitting import RESULT_CHARS, as_text, weight
from portal.client.rest import Json, path_of
from portal.refs import Kind

_PAGE = RESULT_CHARS - 3000
_MAIN_FIELDS = ("body", "description", "text")


def of_field(found: Json, field: str | None, offset: int) -> Json:
    """`field` may reach inside, as `reports.0.summary` does. What is not text is paged as its JSON."""
    field = field or next((name for name in _MAIN_FIELDS if name in found), "body")
    value: Any = found
    try:
        for step in field.split("."):
            value = value[int(step) if isinstance(value, list) else step]
    except (LookupError, TypeError, ValueError):
        raise Refused("invalid", f"field: {found['ref']} has no such field. It has: {', '.join(found)}.") from None
    whole = value if isinstance(value, str) else as_text(value)
    text = _fitting(whole[offset : offset + _PAGE])
    return {"ref": found["ref"], "field": field, "text": text} | _place(offset, len(text), len(whole))


async def of_file(api: Api, file_id: int, offset: int) -> Json:
    """Offsets into a file count bytes."""
    window = _Window(offset)
    reply = await api.download(path_of(Kind.FILE, file_id), window)
    about = {"ref": Kind.FILE.ref(file_id), "name": reply.filename}
    try:
        # An incremental decoder holds back a character that the page's end has split.
        text = codecs.getincrementaldecoder("utf-8")().decode(window.getvalue(), final=offset + _PAGE >= window.size)
    except UnicodeDecodeError:
        note = f"This is not UTF-8 text at offset {offset}. Save the file with `portal files get {about['ref']}`."
        return about | {"size": window.size, "note": note}
    text = _fitting(text)
    return about | {"text": text} | _place(offset, len(text.encode()), window.size)


def _fitting(text: str) -> str:
    """Quotes and control codes grow in JSON, and most scripts take several bytes to a character."""
    while weight(as_text(text)) > _PAGE + 2:
        text = text[: len(text) * 9 // 10]
    return text


def _place(offset: int, length: int, size: int) -> Json:
    return {"offset": offset, "next_offset": offset + length if offset + length < size else None, "size": size}


class _Window(io.BytesIO):
    """Takes a whole download, and keeps one page of it."""

    def __init__(self, start: int) -> None:
        super().__init__()
        self._start = start
        self.size = 0

    def write(self, block: Any) -> int:
        start = self._start - self.size
        super().write(block[max(start, 0) : max(start + _PAGE, 0)])
        self.size += len(block)
        return len(block)

    def truncate(self, size: int | None = None) -> int:
        self.size = 0
        return super().truncate(size)
