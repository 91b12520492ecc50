"""Works out every file's new content, and only then writes any."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from portal import limits
from portal.client.connect.settings_files import write
from portal.client.errors import Refused
from portal.client.memory_files import block
from portal.client.memory_files.documents import read_bytes, read_text, unusable
from portal.client.memory_files.layout import DEFAULTS, inside, note_file, targets_of
from portal.client.memory_files.wording import block_lines
from portal.client.rest import Json

# Lists the files that a manifest sent memory to, so that it can be taken out of them after the manifest has changed.
RECORD = ".portal-memory-files"


@dataclass(frozen=True)
class Edit:
    name: str
    path: Path
    old: bytes
    new: bytes
    entries: int

    @property
    def changes(self) -> bool:
        return self.old != self.new

    def difference(self) -> str:
        old, new = (block.decoded(content)[0].splitlines() for content in (self.old, self.new))
        return "\n".join(unified_diff(old, new, self.name, self.name, n=1, lineterm=""))


def plan(folder: Path, entries: Iterable[Json]) -> list[Edit]:
    """An edit for each file that should have a block, and for each that should no longer."""
    targets = targets_of(folder)
    by_name = defaultdict(list)
    for entry in entries:
        by_name[targets[entry["class"]].path_for(entry)].append(entry)
    # Two names may be one file, through a link or a disk that ignores letter case.
    files: dict[object, tuple[Path, list[Json]]] = {}
    for name, chosen in by_name.items():
        path = note_file(folder, name)
        files.setdefault(_identity(path), (path, []))[1].extend(chosen)
    earlier = {name for target in {*DEFAULTS.values(), *targets.values()} for name in target.existing(folder)}
    for name in sorted(earlier | _recorded(folder)):
        with suppress(Refused):  # Pull cannot have written there, and has nothing to write now.
            if (path := note_file(folder, name)).is_file():
                files.setdefault(_identity(path), (path, []))
    edits = (_edit(folder, path, chosen) for path, chosen in files.values())
    return sorted((edit for edit in edits if edit.entries or edit.changes), key=lambda edit: edit.name)


def carry_out(folder: Path, edits: Sequence[Edit]) -> None:
    """Each file is replaced in one step. If it stops between two files, the next pull does the rest."""
    recorded = _recorded(folder)
    holding = {edit.name for edit in edits if edit.entries} if targets_of(folder) != DEFAULTS else set()
    _record(folder, recorded | holding)
    for edit in edits:
        if edit.changes:
            _write(edit.path, edit.new)
    _record(folder, holding)


def _identity(path: Path) -> object:
    return (path.stat().st_ino, str(path).casefold()) if os.path.isfile(path) else path  # noqa: PTH113  Never raises.


def _edit(folder: Path, path: Path, entries: list[Json]) -> Edit:
    old = read_bytes(path, limit=limits.PULLED_FILE_BYTES) if os.path.lexists(path) else b""
    if obstacle := next((parent for parent in path.parents if parent.is_file()), None):
        raise unusable(obstacle, f"This is a file, so there can be no {path.name} inside it.")
    try:
        new = block.rewrite(old, block_lines(entries))
    except block.Damaged as damage:
        raise unusable(path, f"{damage} No file was changed.") from None
    return Edit(path.relative_to(folder).as_posix(), path, old, new, len(entries))


def _record_path(folder: Path) -> Path:
    if (path := inside(folder, RECORD)) != folder / RECORD:
        raise unusable(folder / RECORD, "This is a link. Delete it.")
    return path


def _recorded(folder: Path) -> set[str]:
    path = _record_path(folder)
    return set(filter(None, read_text(path).split("\n"))) if path.exists() else set()


def _record(folder: Path, names: set[str]) -> None:
    if names != _recorded(folder):
        _write(_record_path(folder), "".join(f"{name}\n" for name in sorted(names)).encode())


def _write(path: Path, content: bytes) -> None:
    try:
        write(path, content)
    except OSError as error:
        raise unusable(path, f"It cannot be written: {error.strerror}. Mend that and pull again.") from None
