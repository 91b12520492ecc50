"""Finds the tables in a Markdown page, a CSV file or a workbook."""

import csv
import re
from collections.abc import Callable, Sequence
from io import StringIO
from typing import NamedTuple

from django.utils.translation import gettext as _
from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit

from portal import limits
from portal.errors import Invalid, TooLarge
from portal.imports.archives import is_archive
from portal.imports.kinds import Row, Source
from portal.imports.workbooks import sheets_in
from portal.text.decoding import NotText, text_of

_SEPARATORS = ",;\t|"
_RULE_CELL = re.compile(r":?[-–—]+:?")
_ESCAPED = re.compile(r"\\([_*.#\[\]-])")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


class Table(NamedTuple):
    rows: list[Row]
    # Markdown rows that follow no header, such as those below a line that was wrapped by hand.
    stray: bool = False


def tables_in(source: Source, header_score: Callable[[Sequence[str]], int]) -> list[Table]:
    """Empty rows are left out. `header_score` says how many columns it knows in a row, which settles the separator."""
    if is_archive(source):
        return [Table(rows) for rows in sheets_in(source)]
    text = _text(source)
    if text.count("\n") > limits.TABLE_LINES or max(map(text.count, _SEPARATORS)) > limits.TABLE_CELLS:
        most = {"lines": f"{limits.TABLE_LINES:,}", "cells": f"{limits.TABLE_CELLS:,}"}
        raise TooLarge(_("A Markdown or CSV file may have at most %(lines)s lines and %(cells)s cells.") % most)
    lines = text.split("\n")
    name = source.name.lower()
    if name.endswith((".md", ".markdown")) or (not name.endswith((".csv", ".tsv")) and any(map(_is_rule, lines))):
        return _markdown_tables(text, lines)
    readings = (_separated(text, separator) for separator in _SEPARATORS)
    rows, damage = max(readings, key=lambda read: max((header_score(row.cells) for row in read[0]), default=0))
    if damage:
        raise Invalid.field("file", damage)
    return [Table(rows)]


def _text(source: Source) -> str:
    if source.content.startswith(_OLD_EXCEL):
        raise Invalid.field("file", _("This is an .xls workbook, or it has a password. Save it as a plain .xlsx."))
    if len(source.content) > limits.TABLE_BYTES:
        raise TooLarge(_("A Markdown or CSV file may be at most %(size)s MiB.") % {"size": limits.TABLE_BYTES // 2**20})
    try:
        return text_of(source.content)
    except NotText as error:
        cause = _("Line %(line)s is not UTF-8 text, or has a NUL. Save the file as UTF-8; in Excel, as “CSV UTF-8”.")
        raise Invalid.field("file", cause % {"line": error.line}) from None


def _line(number: int) -> str:
    return _("line %(number)s") % {"number": number}


def _separated(text: str, separator: str) -> tuple[list[Row], str]:
    """The rows, and what stopped the reading if anything did."""
    rows: list[Row] = []
    reader = csv.reader(StringIO(f"{text}\n\0"), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            # The NUL stands alone on the last line, unless an open quote swallowed it. `strict` would find that too,
            # but it refuses the spaces that align a quoted cell.
            if cells == ["\0"]:
                return rows, ""
            if cells and "\0" in cells[-1]:
                break
            if any(cells := [cell.strip() for cell in cells]):
                rows.append(Row(_line(start), cells))
            start = reader.line_num + 1
    except csv.Error:
        pass
    return rows, _("A quotation mark that opens on line %(line)s is never closed.") % {"line": start}


def _markdown_tables(text: str, lines: list[str]) -> list[Table]:
    """Markdown's own rules end a table at an empty line and drop surplus cells, and both would lose data unseen."""
    for token in MarkdownIt().disable("inline").parse(text):
        if token.map and (token.type == "fence" or (token.type == "html_block" and token.content.startswith("<!--"))):
            lines[slice(*token.map)] = [""] * (token.map[1] - token.map[0])
    lines = [line.lstrip("> \t\xa0").rstrip() for line in lines]
    written = [(number, line) for number, line in enumerate(lines, 1) if line]
    tables: list[Table] = []
    is_open = False
    for (number, line), (_next, following) in zip(written, [*written[1:], (0, "")], strict=False):
        if _is_rule(line):
            continue
        continues = is_open and "|" in line and (line.startswith("|") or lines[number - 2] != "")
        if "|" in line and _is_rule(following):
            tables.append(Table([]))
        elif not continues and line.startswith("|"):
            tables.append(Table([], stray=True))
        elif not continues:
            is_open = False
            continue
        is_open = True
        if any(cells := [_ESCAPED.sub(r"\1", cell) if "`" not in cell else cell for cell in _cells(line)]):
            tables[-1].rows.append(Row(_line(number), cells))
    return tables


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in escapedSplit(line.strip().removeprefix("|"))]


def _is_rule(line: str) -> bool:
    """The line under a header. A row of single dashes is one too, and says nothing either way."""
    cells = [cell.strip() for cell in line.lstrip("> ").split("|") if cell.strip()] if "|" in line else []
    return bool(cells) and all(map(_RULE_CELL.fullmatch, cells))
