"""Works out every file's new content, and only then writes any."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from portal import limits
from portal.client.connect.settings_files import write
from portal.client.errors import Refused
from portal.client.memory_files import block
from portal.client.memory_files.documents import read_bytes, read_text, unusable
from portal.client.memory_files.layout import DEFAULTS, MANIFEST, Target, inside, layout_of, note_file
from portal.client.memory_files.structure import OwnFrontMatter, Schema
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


@dataclass(frozen=True)
class Plan:
    edits: list[Edit]
    by_manifest: bool
    notes: list[str]
    # For each class that has entries and no file that pull may write.
    withheld: list[Refused]


def plan(folder: Path, entries: Iterable[Json]) -> Plan:
    """An edit for each file that should have a block, and for each that should no longer."""
    layout = layout_of(folder)
    targets, notes = layout.targets, layout.notes
    by_name: dict[str, list[Json]] = defaultdict(list)
    homeless = Counter[str]()
    for entry in entries:
        if target := targets.get(entry["class"]):
            by_name[target.path_for(entry)].append(entry)
        else:
            homeless[entry["class"]] += 1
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
    schemas: dict[object, Schema] = {}
    for name, schema in _structured(targets, by_name):
        path = note_file(folder, name)
        files.setdefault(_identity(path), (path, []))
        if (first := schemas.setdefault(_identity(path), schema)).memory_class != schema.memory_class:
            notes.append(f"{name} can be structured for one class only, and is so for {first.memory_class}.")
    edits = [_edit(folder, path, chosen, schemas.get(identity), notes) for identity, (path, chosen) in files.items()]
    notes += [refusal.detail for name, refusal in layout.unserved.items() if not homeless[name]]
    withheld = [
        Refused(refusal.code, f"{folder / MANIFEST}: {refusal.detail} Entries not written: {homeless[name]}.")
        for name, refusal in layout.unserved.items()
        if homeless[name]
    ]
    edits = sorted((edit for edit in edits if edit.entries or edit.changes), key=lambda edit: edit.name)
    return Plan(edits, targets != DEFAULTS, notes, withheld)


def carry_out(folder: Path, planned: Plan) -> None:
    """Each file is replaced in one step. If it stops between two files, the next pull does the rest."""
    recorded = _recorded(folder)
    holding = {edit.name for edit in planned.edits if edit.entries} if planned.by_manifest else set()
    _record(folder, recorded | holding)
    for edit in planned.edits:
        if edit.changes:
            _write(edit.path, edit.new)
    _record(folder, holding)


def _structured(targets: dict[str, Target], by_name: dict[str, list[Json]]) -> Iterator[tuple[str, Schema]]:
    """A structured target's files are checked even when they hold nothing, so they are always written."""
    for memory_class, target in targets.items():
        if target.structured:
            used = [name for name, chosen in by_name.items() if any(one["class"] == memory_class for one in chosen)]
            for name in used if target.dated else target.paths:
                yield name, Schema(memory_class, is_slice=len(target.paths) > 1)


def _identity(path: Path) -> object:
    return (path.stat().st_ino, str(path).casefold()) if os.path.isfile(path) else path  # noqa: PTH113  Never raises.


def _edit(folder: Path, path: Path, entries: list[Json], schema: Schema | None, notes: list[str]) -> Edit:
    old = read_bytes(path, limit=limits.PULLED_FILE_BYTES) if os.path.lexists(path) else b""
    if obstacle := next((parent for parent in path.parents if parent.is_file()), None):
        raise unusable(obstacle, f"This is a file, so there can be no {path.name} inside it.")
    name = path.relative_to(folder).as_posix()
    try:
        new = block.rewrite(old, block_lines(entries, schema.sections if schema else ()))
        if schema:
            changed = new != old
            new = block.edited(new, lambda text: schema.headed(text, has_entries=bool(entries), changed=changed))
    except OwnFrontMatter as cause:
        notes.append(f"{name} is marked `structured`, but {cause} Pull left it as it is, and wrote the block.")
    except block.Damaged as damage:
        raise unusable(path, f"{damage} No file was changed.") from None
    return Edit(name, path, old, new, len(entries))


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
