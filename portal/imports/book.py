"""Reads an address book: a table with a row for each project."""

import re
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import NamedTuple

from django.utils.translation import gettext as _

from portal import limits
from portal.errors import Invalid, TooLarge
from portal.imports.kinds import Column, Problems, Row, Source, quoted
from portal.imports.tables import Table, tables_in
from portal.text.spelling import fold

# Where a table has several of a field's headers, the first here wins.
HEADERS = {
    "address": ["address", "адрес", "folder", "папка"],
    "qualified": ["qualified", "qualified name", "repository", "repo", "репозиторий"],
    "description": ["role", "роль", "description", "описание"],
}
_NOTHING = {"-", "–", "—"}
_WRAPPED = re.compile(r"`([^`]*)`|\*\*([^*]+)\*\*|\[([^\]]+)\]\([^()]*\)")


class Entry(NamedTuple):
    where: str
    address: str
    qualified: str
    description: str
    columns: Sequence[Column] = ()


def read_book(sources: Sequence[Source], zone: tzinfo | None, notes: list[str]) -> list[Entry]:
    if len(sources) > 1:
        raise Invalid.field("file", _("An address book is one file."))
    tables = tables_in(sources[0], lambda cells: len(_columns(cells)))
    problems = Problems()
    entries: dict[str, Entry] = {}
    for entry in _entries(tables, problems, notes):
        first = entries.setdefault(fold(entry.address), entry)
        if (first.qualified, first.description) != (entry.qualified, entry.description):
            cause = _("%(address)s is also on %(where)s, with other details. Keep one of them.")
            problems.add(entry.where, cause % {"address": quoted(entry.address), "where": first.where})
        if len(entries) > limits.IMPORT_PROJECTS:
            detail = _("An address book may have at most %(limit)s projects. Split it.")
            raise TooLarge(detail % {"limit": f"{limits.IMPORT_PROJECTS:,}"})
    problems.refuse_if_any()
    if not entries:
        cause = _(
            "No projects were found. They go in a table under the header “address, qualified, role”, "
            "or “адрес (папка), qualified, роль”."
        )
        raise Invalid.field("file", cause)
    return list(entries.values())


def _entries(tables: Sequence[Table], problems: Problems, notes: list[str]) -> Iterator[Entry]:
    header = None
    for table in tables:
        follows_book, header = header is not None, None
        for row in table.rows:
            if len(_columns(row.cells)) > 1 or (header is None and _is_bare_header(row, table)):
                header, columns = row, _columns(row.cells)
                with problems.at(row.where):
                    _check_header(header, columns, notes)
            elif header and not _is_remark(row):
                entry = None
                with problems.at(row.where):
                    entry = _entry(row, header, columns)
                if entry:
                    yield entry
        if header is None and table.rows and table.stray and follows_book:
            problems.add(table.rows[0].where, _("Text above this row cuts it off from its table. Join them."))


def _label(cell: str) -> str:
    """`Адрес (папка):` is `адрес`."""
    return " ".join(fold(cell[: limits.NAME_CHARS]).partition("(")[0].replace("_", " ").strip("`*: ").split())


def _columns(cells: Sequence[str]) -> dict[str, int]:
    """Each field's column, if this row could be a header."""
    labels = [cell and _label(cell) for cell in cells]
    found = {
        name: labels.index(present[0])
        for name, headers in HEADERS.items()
        if (present := [header for header in headers if header in labels])
    }
    return found if "address" in found else {}


def _is_bare_header(row: Row, table: Table) -> bool:
    """`address` alone heads a table of one column. Above a wider table it is a title."""
    first = row is table.rows[0]
    return first and bool(_columns(row.cells)) and all(sum(map(bool, other.cells)) == 1 for other in table.rows)


def _is_remark(row: Row) -> bool:
    return row.cells[0].startswith("# ")


def _check_header(header: Row, columns: dict[str, int], notes: list[str]) -> None:
    used = {_label(header.cells[column]) for column in columns.values()}
    others = [cell for column, cell in enumerate(header.cells) if cell and column not in columns.values()]
    if twice := [cell for cell in others if _label(cell) in used]:
        raise Invalid(_("Two columns are called %(name)s. Rename one.") % {"name": quoted(twice[0])})
    if others:
        note = _("These columns are not imported: %(names)s.") % {"names": ", ".join(map(quoted, others[:10]))}
        notes += [note] if note not in notes else []


def _entry(row: Row, header: Row, columns: dict[str, int]) -> Entry:
    width = max(column for column, cell in enumerate(header.cells) if cell) + 1
    if surplus := [cell for cell in row.cells[width:] if cell]:
        cause = _(
            "%(cell)s is under no header. If it belongs to the cell before it, "
            "put that cell in quotation marks, or in Markdown write \\| for |."
        )
        raise Invalid(cause % {"cell": quoted(surplus[0])})
    values = dict.fromkeys(HEADERS, "")
    for name, column in columns.items():
        if column in row.flaws:
            raise Invalid.field(name, row.flaws[column])
        values[name] = _unwrapped(row.cells[column]) if column < len(row.cells) else ""
    address = values["address"].removesuffix("/")
    if not address:
        raise Invalid(_("This row has no address."))
    if "`" in address:
        raise Invalid(_("%(cell)s is not one address. Keep only the folder's name.") % {"cell": quoted(address)})
    # A footer, a section's title and a row with another separator all look like this.
    if len(columns) > 1 and sum(map(bool, row.cells)) == 1 and re.search(r"[\s,;:]", address):
        cause = _("%(cell)s stands alone in its row. Remove the row, or fill in another cell if it is a project.")
        raise Invalid(cause % {"cell": quoted(address)})
    read = [Column(_unwrapped(header.cells[column][: limits.NAME_CHARS]), name) for name, column in columns.items()]
    return Entry(row.where, address, values["qualified"], values["description"], read)


def _unwrapped(cell: str) -> str:
    """The cell without backticks, bold or a link around the whole of it."""
    while match := _WRAPPED.fullmatch(cell):
        cell = match[match.lastindex or 0].strip()
    return "" if cell in _NOTHING else cell
