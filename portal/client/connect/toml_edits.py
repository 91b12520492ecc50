"""Ways to make one edit to TOML text, the gentlest first. Each may go wrong, so the caller reads the result back."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError


def attempts(text: str, path: Sequence[Any], value: Any) -> Iterator[str]:
    """None removes what is at the path. The byte order mark, the line endings and the file's last byte stay."""
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    plain = text.removeprefix(bom).replace("\r\n", "\n")
    unended = plain[-1:] not in ("", "\n")
    for edited in _edits(plain + "\n" * unended, path, value):
        edited = edited.removesuffix("\n") if unended else edited
        yield bom + (edited.replace("\n", "\r\n") if "\r\n" in text else edited)


def _edits(text: str, path: Sequence[Any], value: Any) -> Iterator[str]:
    if value is None:
        yield _without_table(text, list(path))
    elif isinstance(value, dict) and all(isinstance(step, str) for step in path):
        yield text + "\n" * bool(text) + _through_tomlkit("", path, value, inline=False)
    for inline in (False, True):
        with suppress(ValueError, TOMLKitError):
            edited = _through_tomlkit(text, path, value, inline=inline)
            if value is None and "  }" not in text:
                yield edited.replace("  }", " }")  # tomlkit leaves a space where an inline member was.
            yield edited


def _without_table(text: str, path: list[str]) -> str:
    """By lines, because tomlkit would take the comments above the next table along."""
    kept: list[str] = []
    inside = False
    for line in text.splitlines(keepends=True):
        if header := _header(line):
            inside = header[: len(path)] == path
            if inside and kept[-1:] == ["\n"]:
                kept.pop()
        if not inside or line.lstrip()[:1] in ("", "#"):
            kept.append(line)
    return "".join(kept)


def _header(line: str) -> list[str]:
    keys = []
    with suppress(ValueError):
        table: Any = tomllib.loads(line) if line.lstrip().startswith("[") else {}
        while isinstance(table, dict) and table:
            [(key, table)] = table.items()
            keys.append(key)
    return keys


def _through_tomlkit(text: str, path: Sequence[Any], value: Any, *, inline: bool) -> str:
    table: Any = tomlkit.parse(text)
    document = table
    for step in path[:-1]:
        if isinstance(step, str) and step not in table:
            table[step] = tomlkit.inline_table() if inline else tomlkit.table()
        table = table[step]
    if value is None:
        del table[path[-1]]
    elif inline and isinstance(value, dict):
        table[path[-1]] = tomlkit.inline_table()
        table[path[-1]].update(value)
    else:
        table[path[-1]] = value
    return tomlkit.dumps(document)
