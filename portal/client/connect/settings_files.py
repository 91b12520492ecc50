"""A client's settings file, JSON or TOML, edited in memory so that nothing is written until every edit has worked."""

import os
import shutil
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from portal.client.connect import jsonc, toml_edits
from portal.client.errors import Refused

T = TypeVar("T", dict, list)


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._toml = path.suffix == ".toml"
        # Claude Code keeps its history of every folder in this one.
        most_mib = 64 if path.name == ".claude.json" else 1
        try:
            if path.exists() and not path.is_file():
                raise self._unusable("it is not a file")
            if path.exists() and path.stat().st_size > most_mib * 1024 * 1024:
                raise self._unusable(f"it is larger than {most_mib} MiB")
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

    def get(self, path: Sequence[jsonc.Step]) -> Any:
        """Whatever is at this path, or None."""
        value = self._data
        try:
            for step in path:
                value = value[step]
        except (LookupError, TypeError):
            return None
        return value

    def prune(self, path: Sequence[jsonc.Step]) -> None:
        """Take out what is at this path, if it holds neither a value nor a comment."""
        if self.get(path) not in ({}, []):
            return
        if self._toml or jsonc.comments(jsonc.remove(self.text, path)) == jsonc.comments(self.text):
            self.put(path, None)

    def put(self, path: Sequence[jsonc.Step], value: Any) -> None:
        """Set the value at this path. None removes it."""
        expected = _with(self._data, path, value)
        # Beside dotted keys a new TOML table would swallow the keys after it, so each result is read back.
        for text in self._edits(path, value):
            with suppress(ValueError):
                data = self._load(text)
                if _filled(data) == _filled(expected) if self._toml else data == expected:
                    self.text, self._data = text, data
                    return
        raise self._unusable(f"its layout leaves no safe place for {'.'.join(map(str, path))}")

    def _edits(self, path: Sequence[jsonc.Step], value: Any) -> Iterator[str]:
        if self._toml:
            yield from toml_edits.attempts(self.text, path, value)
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
        if value is None and not rest:
            return [*items[:step], *items[step + 1 :]]
        return [*items[:step], _with(items[step] if step < len(items) else None, rest, value), *items[step + 1 :]]
    if value is None and not rest:
        return {key: inner for key, inner in data.items() if key != step}
    return (data or {}) | {step: _with((data or {}).get(step), rest, value)}


def _filled(data: Any) -> Any:
    """Less its empty tables, since a TOML table with no header of its own goes with its last member."""
    if not isinstance(data, dict):
        return data
    return {key: inner for key, value in data.items() if (inner := _filled(value)) != {}}


def write(path: Path, text: str | bytes, *, private: bool = False) -> None:
    """Whole or not at all. A link is followed, and an existing file keeps its permissions."""
    with drafted(path, text, private=private) as draft:
        draft.replace(path.resolve())


@contextmanager
def drafted(path: Path, text: str | bytes, *, private: bool) -> Iterator[Path]:
    """A file on the same disk, ready to be renamed to `path`."""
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
        yield draft
