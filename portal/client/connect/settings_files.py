"""A client's settings file, JSON or TOML, edited in memory so that nothing is written until every edit has worked."""

import os
import shutil
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import tomlkit
from tomlkit.exceptions import TOMLKitError

from portal.client.connect import jsonc
from portal.client.errors import Refused

T = TypeVar("T", dict, list)
MOST_BYTES = 1024 * 1024


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._toml = path.suffix == ".toml"
        try:
            if path.exists() and path.stat().st_size > MOST_BYTES:
                raise self._unusable("it is larger than 1 MiB")
            self.text = self.original = path.read_bytes().decode() if path.exists() else ""
            self._data = self._load(self.text)
        except UnicodeDecodeError:
            raise self._unusable("it is not UTF-8 text") from None
        except (OSError, ValueError, RecursionError) as error:
            raise self._unusable(str(error)) from None

    def read(self, path: Sequence[str], kind: type[T]) -> T:
        """The object or list at this path, or an empty one if there is none."""
        value = self._data
        for depth, step in enumerate(path):
            if not isinstance(value, dict):
                raise self._unusable(f"{'.'.join(path[:depth]) or 'its top level'} should be an object")
            if step not in value:
                return kind()
            value = value[step]
        if not isinstance(value, kind):
            raise self._unusable(f"{'.'.join(path)} should be {'a list' if kind is list else 'an object'}")
        return value

    def put(self, path: Sequence[jsonc.Step], value: Any) -> None:
        """Set the value at this path. None removes it."""
        expected = _with(self._data, path, value)
        # Beside dotted keys a new TOML table would swallow the keys after it, so each result is read back.
        for text in self._edits(path, value):
            with suppress(ValueError):
                if self._load(text) == expected:
                    self.text, self._data = text, expected
                    return
        raise self._unusable(f"its layout leaves no safe place for {'.'.join(map(str, path))}")

    def _edits(self, path: Sequence[jsonc.Step], value: Any) -> Iterator[str]:
        if self._toml:
            for inline in (False, True):
                with suppress(ValueError, TOMLKitError):
                    yield _edit_toml(self.text, path, value, inline=inline)
        else:
            yield jsonc.remove(self.text, path) if value is None else jsonc.put(self.text, path, value)

    def _load(self, text: str) -> Any:
        return tomllib.loads(text.removeprefix("\ufeff")) if self._toml else jsonc.load(text)

    def _unusable(self, cause: str) -> Refused:
        return Refused("bad_settings", f"Cannot use {self.path}: {cause}. Nothing was changed.")


def _with(data: Any, path: Sequence[Any], value: Any) -> Any:
    if not path:
        return value
    step, *rest = path
    if isinstance(step, int):
        items = data or []
        return [*items[:step], _with(items[step] if step < len(items) else None, rest, value), *items[step + 1 :]]
    if value is None and not rest:
        return {key: inner for key, inner in data.items() if key != step}
    return (data or {}) | {step: _with((data or {}).get(step), rest, value)}


def _edit_toml(text: str, path: Sequence[Any], value: Any, *, inline: bool) -> str:
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    table: Any = tomlkit.parse(text.removeprefix(bom))
    document = table
    for depth, step in enumerate(path[:-1]):
        if step not in table:
            table[step] = tomlkit.inline_table() if inline else tomlkit.table(is_super_table=depth < len(path) - 2)
        table = table[step]
    if value is None:
        del table[path[-1]]
    else:
        table[path[-1]] = value
    edited = bom + tomlkit.dumps(document)
    return edited.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in text else edited


def write(path: Path, text: str | bytes, *, private: bool = False) -> None:
    """Whole or not at all. A link is followed, and an existing file keeps its permissions."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700 if private else 0o777)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        with draft.open("wb") as file:
            file.write(text.encode() if isinstance(text, str) else text)
            file.flush()
            os.fsync(file.fileno())
        if private:
            draft.chmod(0o600)
        elif path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
