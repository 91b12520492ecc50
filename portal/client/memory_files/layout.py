"""Which file each entry goes to: the defaults, or what the folder's manifest says."""

import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from glob import escape
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from portal.client.errors import Refused
from portal.client.memory_files.documents import SPACES, read_text, unusable
from portal.client.rest import Json
from portal.text.spelling import fold

MANIFEST = "memory-governor-host.toml"
_MODES = ["single", "split", "directory", "pattern"]
_KEYS = ["mode", "paths", "fallback_paths", "structured"]
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_DATE = re.compile(r"(?<![A-Za-z])(?:YYYY|MM|DD)+(?![A-Za-z])")
_WILD = re.compile(r"\*+")
# In a script or a settings file, an agent's text could be run.
_NOTES = (".md", ".markdown", ".mdc", ".txt", ".cursorrules", ".clinerules", ".windsurfrules")
# In a split, these types go to the second file.
_SECOND = ("behaviour_style", "current_state")


@dataclass(frozen=True)
class Target:
    """Paths from the folder. In a `dated` one, YYYY, MM and DD stand for the entry's day."""

    paths: tuple[str, ...]
    dated: bool = False
    structured: bool = False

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


@dataclass
class Layout:
    targets: dict[str, Target] = field(default_factory=lambda: dict(DEFAULTS))
    # The classes whose paths pull may not write, and why. They have no target.
    unserved: dict[str, Refused] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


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


def layout_of(folder: Path) -> Layout:
    """A mistake in the manifest is refused. A place that only another tool could write to is not a mistake."""
    manifest, layout = folder / MANIFEST, Layout()
    if not os.path.lexists(manifest):
        return layout
    try:
        settings = _lowered(tomllib.loads(read_text(manifest).translate(SPACES)))
    except (ValueError, RecursionError) as error:
        raise unusable(manifest, f"This is not TOML: {error}.") from None
    where = "targets"
    try:
        _refuse_slips(settings, ["targets"])
        for name, table in _lowered(settings.get("targets", {})).items():
            where = f"targets.{name}"
            if name in DEFAULTS:
                _serve(layout, folder, name, _lowered(table))
            elif name != "learning_candidates":  # Manifests list it, but candidates are never pulled.
                unknown = f"There is no such class. The classes are: {', '.join(DEFAULTS)}."
                if _is_misspelt(name):
                    raise ValueError(unknown)
                layout.notes.append(f"[{where}] was passed over. {unknown}")
    except ValueError as error:
        raise unusable(manifest, f"[{where}] {error}") from None
    return layout


def _is_misspelt(name: str) -> bool:
    return any(one.startswith(name.rstrip("s")) for one in DEFAULTS) or bool(get_close_matches(name, DEFAULTS, 1, 0.8))


def _lowered(table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise ValueError("Write a table for each class, such as [targets.tool_rules].")
    return {key.lower().replace("-", "_"): value for key, value in table.items()}


def _refuse_slips(table: dict[str, Any], known: list[str]) -> None:
    """Other tools keep their own keys in this file, so only one that looks like ours is refused."""
    for key in table.keys() - known:
        if near := get_close_matches(key, known, 1, 0.75):
            raise ValueError(f"There is no key `{key}`. Did you mean `{near[0]}`?")


def _serve(layout: Layout, folder: Path, name: str, table: dict[str, Any]) -> None:
    _refuse_slips(table, _KEYS)
    paths, fallbacks = _paths(table, "paths"), _paths(table, "fallback_paths")
    mode = fold(str(table.get("mode", ""))).strip(". ")
    structured = _FLAGS.get(str(table.get("structured", False)).strip().lower())
    if mode not in _MODES:
        raise ValueError(f"Set `mode` to one of: {', '.join(_MODES)}.")
    if not paths or (len(paths) > 1 and mode != "split"):
        raise ValueError(f"The mode `{mode}` takes {'several paths' if mode == 'split' else 'one path'} in `paths`.")
    if structured is None:
        raise ValueError("`structured` is true or false.")
    choices = [(paths, mode == "directory")]
    if fallbacks:
        # A fallback is read by its shape, since a split or a directory often falls back to one file.
        fallback = (fallbacks, not fallbacks[0].lower().endswith(_NOTES))
        is_there = all(os.path.exists(folder / _fixed_part(path)) for path in paths)  # noqa: PTH110  Never raises.
        choices.insert(is_there, fallback)
    refusals: list[Refused] = []
    for written, is_directory in choices:
        try:
            target = _shaped(folder, name, written, is_directory=is_directory, is_pattern=mode == "pattern")
        except Refused as refusal:
            refusals.append(refusal)
            continue
        layout.targets[name] = replace(target, structured=structured)
        layout.notes += [f"[targets.{name}] {one.detail} It goes to {target.paths[0]}." for one in refusals]
        return
    del layout.targets[name]
    advice = "Give it `fallback_paths` that pull can write."
    layout.unserved[name] = Refused(refusals[-1].code, f"[targets.{name}] {refusals[-1].detail} {advice}")


def _paths(table: dict[str, Any], key: str) -> list[str]:
    value = table.get(key, [])
    written = [value] if isinstance(value, str) else value
    if not isinstance(written, list) or not all(isinstance(path, str) and path.strip() for path in written):
        raise ValueError(f'`{key}` is a list of paths, such as ["MEMORY.md"].')
    if not all(path.isprintable() for path in written):
        raise ValueError(f"A path in `{key}` has a control character. Write / between folders, not \\.")
    return [os.path.expanduser(path.strip().replace("\\", "/")) for path in written]  # noqa: PTH111  Never raises.


def _shaped(folder: Path, name: str, written: list[str], *, is_directory: bool, is_pattern: bool) -> Target:
    files = [PurePosixPath(path).name for path in DEFAULTS[name].paths]
    if is_directory:
        if any(path.lower().endswith(_NOTES) for path in written):
            raise ValueError("The mode `directory` takes a folder. For a file, use `single`.")
        written = [str(PurePosixPath(written[0].rstrip("*"), file)) for file in files]
    paths = []
    for path in written:
        if re.search(r"[?<>{}]|\[.*\]", path) and (is_pattern or "*" in path):
            raise Refused("bad_file", f"In “{path}”, pull can fill in only *, YYYY, MM and DD.")
        real = note_file(folder, _filled(path, files[0]))
        if os.path.isdir(real) or any(map(os.path.isfile, real.parents)):  # noqa: PTH112  Never raises.
            raise Refused("bad_file", f"“{path}” is a folder, or a file stands where its folder should be.")
        paths.append(real.relative_to(folder).as_posix())
    return Target(tuple(paths), dated=any(map(_DATE.search, paths)))


def _filled(pattern: str, default: str) -> str:
    """One path that the pattern matches: notes/*.md gives notes/ and the class's default name."""
    path = pattern.replace("**/", "")
    stem = "portal" if _DATE.search(path) else PurePosixPath(default).stem
    return _WILD.sub(stem, path) + (".md" if path.endswith("*") else "")


def _fixed_part(path: str) -> str:
    """The file, or for a pattern the folder that all its files are in."""
    fixed = _DATE.split(path)[0].partition("*")[0]
    return path if fixed == path else fixed.rpartition("/")[0]
