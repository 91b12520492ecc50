"""Reads the sheets of an .xlsx workbook. A small one can stand for a great deal, so each way to grow has a limit."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from django.utils.translation import gettext as _

from portal import limits
from portal.errors import Invalid, Refusal, TooLarge
from portal.imports.archives import unpack
from portal.imports.kinds import Row, Source

# openpyxl reads a sheet once for its size and once for its rows, and looks for the archive's index at its end.
_READINGS, _INDEX_BYTES = 3, 2**18
# In UTF-8 or UTF-16, unlike a picture.
_XML = re.compile(rb"[\xef\xbb\xbf\xff\xfe\0\s]*<")
_OF_CELLS = re.compile(rb"[^<]*(?:<\?[^>]*>\s*)?<(?:\w+:)?(?:worksheet|sst|calcChain|pivotCacheRecords)[\s>]")
_STYLES = "xl/styles.xml"


class _Metered(BytesIO):
    """The archive with nothing compressed, which can be read only so often: any number of sheets can name one file."""

    def __init__(self, members: list[Source]) -> None:
        with ZipFile(self, "w") as archive:
            for name, content in dict(members).items():
                archive.writestr(name, content)
        self._room = _READINGS * self.tell() + _INDEX_BYTES

    def read(self, size: int | None = -1) -> bytes:
        block = super().read(size)
        self._room -= len(block)
        if self._room < 0:
            raise _too_much()
        return block


@dataclass
class _Tally:
    rows: int = 0
    chars: int = 0


def sheets_in(source: Source) -> list[list[Row]]:
    import openpyxl  # Only here: it would slow every start of the portal.

    members = unpack(source)
    _require_few_nodes(members)
    names = [member.name.lower() for member in members]
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which are not read.
            book = openpyxl.load_workbook(_Metered(members), read_only=True, data_only=True, keep_links=False)
            shown, tally = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"], _Tally()
            return [list(_sheet_rows(sheet, tally)) for sheet in shown]
    except Refusal:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged file.
        cause = _("%(name)s cannot be read as an .xlsx workbook.") % {"name": source.name}
        raise Invalid.field("file", f"{cause} {_what_it_is(names)}") from None


def _require_few_nodes(members: list[Source]) -> None:
    """openpyxl makes an object of each."""
    nodes = others = 0
    for member in members:
        if _XML.match(member.content):
            nodes += (own := member.content.count(b"<") + member.content.count(b"="))
            others += 0 if _OF_CELLS.match(member.content) and member.name != _STYLES else own
    if nodes > limits.WORKBOOK_NODES or others > limits.WORKBOOK_OTHER_NODES:
        raise _too_much()


def _too_much() -> TooLarge:
    return TooLarge(_("This workbook holds too much text, or too many cells or styles. Copy the table to a new one."))


def _what_it_is(names: list[str]) -> str:
    """An archive that is no sound workbook, by the names of its files."""
    if any(name.startswith("xl/") for name in names):
        return _("It is damaged. Save it again as a plain .xlsx.")
    if {"[content_types].xml", "mimetype"} & set(names):
        return _("It is another kind of document. Save its table as .xlsx or CSV.")
    if any(name.endswith(".json") for name in names):
        return _("It is a zip of JSON files. If they are mailboxes, import them as mailboxes.")
    return _("It is a zip of other files. Unpack it, and choose the file with the table.")


def _sheet_rows(sheet: Any, tally: _Tally) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would hide rows.
    for number, cells in enumerate(sheet.iter_rows(max_col=limits.SHEET_COLUMNS), 1):
        tally.rows += 1
        if tally.rows > limits.SHEET_ROWS:
            detail = _("A workbook may have at most %(limit)s rows, empty ones included. Copy the table to a new one.")
            raise TooLarge(detail % {"limit": f"{limits.SHEET_ROWS:,}"})
        # A string is stored once, however many cells repeat it.
        tally.chars += sum(len(cell.value) for cell in cells if isinstance(cell.value, str))
        if tally.chars > limits.WORKBOOK_CHARS:
            raise _too_much()
        texts = ["" if cell.value is None else str(cell.value).replace("_x000D_", "").strip() for cell in cells]
        if any(texts):
            flaws = {
                column: _("The spreadsheet holds a date or an error here. Type it again as text.")
                for column, cell in enumerate(cells)
                if texts[column] and cell.data_type in ("d", "e")
            }
            place = {"sheet": sheet.title[: limits.NAME_CHARS], "number": number}
            yield Row(_("sheet “%(sheet)s”, row %(number)s") % place, texts, flaws)
