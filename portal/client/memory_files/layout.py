"""Which file each entry goes to: the defaults, or what the folder's manifest says."""

import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from glob import escape
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from portal.client.errors import Refused
from portal.client.memory_files.documents import read_text, unusable
from portal.client.rest import Json

MANIFEST = "memory-governor-host.toml"
_MODES = ["single", "split", "directory", "pattern"]
_KEYS = ["mode", "paths", "fallback_paths"]
_DATE = re.compile(r"(?<![A-Za-z])(?:YYYY|MM|DD)+(?![A-Za-z])")
# In a script or a settings file, an agent's text could be run.
_NOTES = (".md", ".markdown", ".mdc", ".txt", ".cursorrules", ".clinerules", ".windsurfrules")
# In a split, these types go to the second file.
_SECOND = ("behaviour_style", "current_state")


@dataclass(frozen=True)
class Target:
    """Paths from the folder. In a `dated` one, YYYY, MM and DD stand for the entry's day."""

    paths: tuple[str, ...]
    dated: bool = False

    def path_for(self, entry: Json) -> str:
        soul = next((path for path in self.paths if PurePosixPath(path).stem.lower() == "soul"), None)
        paths = sorted(self.paths, key=lambda path: path == soul)
        path = (soul or paths[:2][-1]) if entry["type"] in _SECOND else paths[0]
        return _dated(path, *entry["day"].split("-")) if self.dated else path

    def existing(self, folder: Path) -> Iterator[str]:
        for path in self.paths:
            pattern = _dated(escape(path), "[0-9]" * 4, "[0-9]" * 2, "[0-9]" * 2) if self.dated else escape(path)
            yield from (found.relative_to(folder).as_posix() for found in folder.glob(pattern))


DEFAULTS = {
    "system_rules": Target(("AGENTS.md", "SOUL.md")),
    "tool_rules": Target(("TOOLS.md",)),
    "long_term_memory": Target(("MEMORY.md",)),
    "reusable_lessons": Target(("memory/reusable-lessons.md",)),
    "project_facts": Target(("memory/project-facts.md",)),
    "proactive_state": Target(("memory/proactive-state.md",)),
    "daily_memory": Target(("memory/YYYY-MM-DD.md",), dated=True),
    "working_buffer": Target(("memory/working-buffer.md",)),
}


def _dated(path: str, year: str, month: str, day: str) -> str:
    return _DATE.sub(lambda match: match[0].replace("YYYY", year).replace("MM", month).replace("DD", day), path)


def inside(folder: Path, path: str) -> Path:
    """The real place of a path, with links followed. `folder` is itself resolved."""
    real = Path(os.path.realpath(folder / path))
    if path.startswith("~") or PureWindowsPath(path).drive or not real.is_relative_to(folder):
        raise Refused("outside_folder", f"“{path}” leads outside {folder}, and pull writes only inside it.")
    return real


def note_file(folder: Path, path: str) -> Path:
    real = inside(folder, path)
    if not real.name.lower().endswith(_NOTES) or ".git" in real.relative_to(folder).parts:
        raise Refused("bad_file", f"“{path}” is not a Markdown or .txt file outside .git, and pull writes no other.")
    return real


def targets_of(folder: Path) -> dict[str, Target]:
    manifest = folder / MANIFEST
    if not os.path.lexists(manifest):
        return DEFAULTS
    try:
        settings = _lowered(tomllib.loads(read_text(manifest)))
    except (ValueError, RecursionError) as error:
        raise unusable(manifest, f"This is not TOML: {error}.") from None
    targets = dict(DEFAULTS)
    where = "targets"
    try:
        _refuse_slips(settings, ["targets"])
        for name, table in _lowered(settings.get("targets", {})).items():
            where = f"targets.{name}"
            if name in DEFAULTS:
                targets[name] = _target(folder, name, _lowered(table))
            elif name != "learning_candidates":  # Manifests list it, but candidates are never pulled.
                raise ValueError(f"There is no such class. The classes are: {', '.join(DEFAULTS)}.")
    except ValueError as error:
        raise unusable(manifest, f"[{where}] {error}") from None
    except Refused as refusal:
        raise Refused(refusal.code, f"{manifest}: [{where}] {refusal.detail}") from None
    return targets


def _lowered(table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise ValueError("Write a table for each class, such as [targets.tool_rules].")
    return {key.lower().replace("-", "_"): value for key, value in table.items()}


def _refuse_slips(table: dict[str, Any], known: list[str]) -> None:
    """Other tools keep their own keys in this file, so only one that looks like ours is refused."""
    for key in table.keys() - known:
        if near := get_close_matches(key, known, 1, 0.75):
            raise ValueError(f"There is no key `{key}`. Did you mean `{near[0]}`?")


def _target(folder: Path, name: str, table: dict[str, Any]) -> Target:
    _refuse_slips(table, _KEYS)
    paths, fallbacks = _paths(folder, table, "paths"), _paths(folder, table, "fallback_paths")
    mode = str(table.get("mode", "")).strip().lower()
    if mode not in _MODES:
        raise ValueError(f"Set `mode` to one of: {', '.join(_MODES)}.")
    if not paths or (len(paths) > 1 and mode != "split"):
        raise ValueError(f"The mode `{mode}` takes {'several paths' if mode == 'split' else 'one path'} in `paths`.")
    if mode == "pattern" and (not _DATE.search(paths[0]) or "*" in paths[0]):
        raise ValueError("A pattern has YYYY, MM or DD in it and no *, as in notes/YYYY-MM-DD.md.")
    # A fallback is read by its shape, since a split or a directory often falls back to one file.
    first = _shaped(folder, name, paths, is_directory=mode == "directory")
    second = _shaped(folder, name, fallbacks, is_directory=not "".join(fallbacks[:1]).lower().endswith(_NOTES))
    needed = [_undated_part(path) if mode == "pattern" else path for path in paths]
    return second if fallbacks and not all((folder / path).exists() for path in needed) else first


def _paths(folder: Path, table: dict[str, Any], key: str) -> list[str]:
    value = table.get(key, [])
    written = [value] if isinstance(value, str) else value
    if not isinstance(written, list) or not all(isinstance(path, str) and path.strip() for path in written):
        raise ValueError(f'`{key}` is a list of paths, such as ["MEMORY.md"].')
    if not all(path.isprintable() for path in written):
        raise ValueError(f"A path in `{key}` has a control character. Write / between folders, not \\.")
    paths = [path.strip().replace("\\", "/") for path in written]
    return [inside(folder, path).relative_to(folder).as_posix() for path in paths]


def _shaped(folder: Path, name: str, paths: list[str], *, is_directory: bool) -> Target:
    if is_directory:
        if any(path.lower().endswith(_NOTES) for path in paths):
            raise ValueError("The mode `directory` takes a folder. For a file, use `single`.")
        files = [PurePosixPath(path).name for path in DEFAULTS[name].paths]
        paths = [str(PurePosixPath(path, file)) for path in paths[:1] for file in files]
    for path in paths:
        note_file(folder, path)
    return Target(tuple(paths), dated=any(map(_DATE.search, paths)))


def _undated_part(path: str) -> str:
    return _DATE.split(path)[0].rpartition("/")[0]
