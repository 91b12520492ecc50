"""Edits to several files, held in memory until all have worked, and the record by which they are undone."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from portal.client import profiles
from portal.client.connect.jsonc import Step
from portal.client.connect.settings_files import SettingsFile, drafted
from portal.client.errors import Refused
from portal.client.profiles import Connected


class Changes:
    def __init__(self) -> None:
        self._files: dict[Path, SettingsFile] = {}
        # None deletes the file.
        self.texts: dict[Path, str | None] = {}
        self.emptied_folders: list[Path] = []

    def file(self, path: Path) -> SettingsFile:
        return self._files.get(path) or self._files.setdefault(path, SettingsFile(path))

    def text(self, path: Path) -> str | None:
        """A file that is not settings, as it will be. Bytes that are not UTF-8 are carried along."""
        try:
            return self.texts[path] if path in self.texts else path.read_bytes().decode(errors="surrogateescape")
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise Refused("bad_settings", f"Cannot read {path}: {error.strerror}. Nothing was changed.") from None

    def save(self, connected: Connected) -> list[Path]:
        """Drafts every file before it replaces any, so that a full disk changes none. Returns those that changed."""
        profile = profiles.file_for(connected.folder)
        wanted = {profile: connected.as_text() if connected.roles else None, **self.texts}
        self.texts = {}
        texts = {path: text for path, text in wanted.items() if text != self.text(path)}
        for path in texts:
            holder = next(place for place in path.resolve().parents if place.exists())
            if not (holder.is_dir() and os.access(holder, os.W_OK)):
                raise Refused("bad_settings", f"Cannot write {path}: {holder} is not a folder that you may write in.")
        try:
            with ExitStack() as stack:
                drafts = {}
                for path, text in texts.items():
                    if text is not None:
                        content = text.encode(errors="surrogateescape")
                        private = path == profile or (path.name == ".claude.json" and not path.exists())
                        drafts[path] = stack.enter_context(drafted(path, content, private=private))
                for path, draft in drafts.items():
                    draft.replace(path.resolve())
            # The profile goes last, so that a run that was cut short can be repeated.
            for path in reversed([path for path in texts if path not in drafts]):
                path.unlink()
        except OSError as error:
            raise Refused("bad_settings", f"Cannot write {path}: {error.strerror}. Run this again.") from None
        for folder in sorted(set(self.emptied_folders), reverse=True):
            with suppress(OSError):
                folder.rmdir()
        return list(texts)


class Setup:
    """One client's settings in one folder.

    The portal's server and hooks are known by their looks. `record` holds what cannot be seen later: the values that
    were `added` or `replaced`, and the containers, files and folders that were there but `empty`.
    """

    def __init__(self, name: str, folder: Path, record: dict[str, Any], changes: Changes | None = None) -> None:
        self.name = name
        self.folder = folder
        self.record = record
        self.changes = changes or Changes()
        self.file = self.changes.file

    def put(self, path: Path, keys: Sequence[Step], value: Any) -> None:
        file = self.file(path)
        if file.get(keys) == value:
            return
        if path.exists() and file.get([]) == {} and path not in self.changes.texts:
            self.record.setdefault("empty_files", {})[self.label(path)] = file.text
        for depth in range(1, len(keys)):
            if file.get(keys[:depth]) in ({}, []):
                self.note("empty", path, list(keys[:depth]))
        file.put(keys, value)
        self.write(path, file.text)

    def remove(self, path: Path, keys: Sequence[Step]) -> None:
        """Also takes out what was there only to hold it."""
        file = self.file(path)
        file.put(keys, None)
        for depth in range(len(keys) - 1, 0, -1):
            if [self.label(path), list(keys[:depth])] not in self.record.get("empty", []):
                file.prune(keys[:depth])
        self.changes.texts[path] = file.text
        if file.text.strip() in ("", "{}"):
            if (before := self.record.get("empty_files", {}).get(self.label(path))) is not None:
                self.changes.texts[path] = before
            elif not path.is_symlink():
                self.delete(path)

    def write(self, path: Path, text: str) -> None:
        holder = next(place for place in path.parents if place.exists())
        with suppress(OSError):
            if holder != self.folder and not any(holder.iterdir()):
                self.note("empty", holder)
        self.changes.texts[path] = text

    def delete(self, path: Path) -> None:
        self.changes.texts[path] = None
        holders = path.parents if path.is_relative_to(self.folder) else [path.parent]
        for holder in holders:
            if holder in (self.folder, Path.home()) or [self.label(holder)] in self.record.get("empty", []):
                break
            self.changes.emptied_folders.append(holder)

    def note(self, kind: str, path: Path, *facts: Any) -> None:
        if (row := [self.label(path), *facts]) not in self.record.setdefault(kind, []):
            self.record[kind].append(row)

    def noted(self, kind: str) -> list[Any]:
        return [(self.folder / label, *facts) for label, *facts in self.record.get(kind, [])]

    def label(self, path: Path) -> str:
        return str(path.relative_to(self.folder) if path.is_relative_to(self.folder) else path)


def records(connected: Connected, folder: Path) -> dict[str, Any]:
    """Each client's record, for the connected folder or a worktree of it. A moved folder's is found by its inode."""
    key = "." if folder == connected.folder else str(folder)
    if not connected.roles and key not in connected.notes:
        inode = folder.stat().st_ino
        former = (saved for saved in profiles.every_folder() if saved.inode == inode and not saved.folder.exists())
        connected.notes[key] = next((saved.notes.get(".", {}) for saved in former), {})
    found: dict[str, Any] = connected.notes.setdefault(key, {})
    return found


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Two agents' lines may be run at once, and each rewrites the profile that it read."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network disks have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
