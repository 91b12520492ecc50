"""Splits what `git diff` prints into its files, without reading their lines."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

_START = b"diff --git "
# Only these are taken for a header. Any other line is shown, so that nothing can hide in one.
_FIELD = re.compile(
    rb"(diff --git|---|\+\+\+|Binary files|(?:rename|copy) (?:from|to)|(?:old|new|new file|deleted file) mode"
    rb"|(?:dis)?similarity index|index) ([^\n]{1,9000})\n"
)
_PLAIN_MODE = "100644"


@dataclass(frozen=True)
class FileDiff:
    """`content[start:end]`. Text before the first header is a file with no name."""

    content: bytes
    start: int
    end: int

    @cached_property
    def _header(self) -> tuple[dict[str, bytes], int]:
        fields: dict[str, bytes] = {}
        place = self.start
        if self.content.startswith(_START, place):
            while (field := _FIELD.match(self.content, place, self.end)) and field[1].decode() not in fields:
                fields[field[1].decode()], place = field[2].rstrip(b"\t\r"), field.end()
        return fields, place

    @property
    def _fields(self) -> dict[str, bytes]:
        return self._header[0]

    @property
    def body(self) -> int:
        """Where its lines start."""
        return self._header[1]

    @cached_property
    def name(self) -> str:
        if moved := self._fields.get("rename to") or self._fields.get("copy to"):
            return _unquoted(moved)
        # "a/NAME b/NAME", where a name may have spaces.
        both = self._fields.get("diff --git", b"")
        old, new = _unquoted(both[: len(both) // 2]), _unquoted(both[len(both) // 2 + 1 :])
        if old == new:
            return new
        return new[2:] if old[1:] == new[1:] else text_of(both)

    @property
    def old_name(self) -> str:
        return _unquoted(self._fields.get("rename from") or self._fields.get("copy from", b""))

    @property
    def is_new(self) -> bool:
        return "new file mode" in self._fields or "copy to" in self._fields

    @property
    def is_deleted(self) -> bool:
        return "deleted file mode" in self._fields

    @property
    def is_binary(self) -> bool:
        return "Binary files" in self._fields

    @property
    def mode(self) -> str:
        """If it changed, or is not that of a plain file."""
        modes = [self._fields.get(name, b"") for name in ("old mode", "new mode", "new file mode")]
        mode = " → ".join(text_of(one) for one in modes if one)
        return "" if mode == _PLAIN_MODE else mode

    @property
    def old_blob(self) -> bytes:
        return self._fields.get("index", b"").partition(b"..")[0]

    @property
    def insertions(self) -> int:
        return self.content.count(b"\n+", max(self.body - 1, 0), self.end)

    @property
    def deletions(self) -> int:
        return self.content.count(b"\n-", max(self.body - 1, 0), self.end)

    def is_same_as(self, other: "FileDiff") -> bool:
        size = self.end - self.start
        return size == other.end - other.start and self.content.startswith(
            memoryview(other.content)[other.start : other.end], self.start
        )


def files_of(content: bytes, start: int = 0) -> Iterator[FileDiff]:
    """From the file that the byte at `start` belongs to."""
    start = content.rfind(b"\n" + _START, 0, start + len(_START)) + 1
    while start < len(content):
        end = content.find(b"\n" + _START, start) + 1 or len(content)
        yield FileDiff(content, start, end)
        start = end


def count_files(content: bytes) -> int:
    return content.count(b"\n" + _START) + bool(content)


def text_of(content: bytes) -> str:
    return content.decode(errors="backslashreplace")


def _unquoted(name: bytes) -> str:
    """Git writes a name in another script as a C string."""
    if len(name) > 1 and name.startswith(b'"') and name.endswith(b'"'):
        with suppress(ValueError):
            name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return text_of(name)
