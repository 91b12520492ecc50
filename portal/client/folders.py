"""Which connected folder a working folder belongs to: itself, one above it, or a worktree's main checkout."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from portal.client import profiles
from portal.client.errors import Refused
from portal.client.profiles import Connected

# What `connect` leaves in a folder. With these and no profile, the folder was connected under another path.
_SKILL_PAGES = [f"{folder}/skills/portal/SKILL.md" for folder in (".claude", ".agents", ".cursor")]
_SETTINGS = [
    *(".mcp.json", ".claude/settings.json", ".claude/settings.local.json"),
    *(".codex/config.toml", ".codex/hooks.json", ".cursor/mcp.json", ".gemini/settings.json"),
]
_WRITTEN_BY_CONNECT = re.compile(
    rb"""(?x) "mcp", \s* "--profile", \s* "(claude-code|codex|cursor|gemini)"
    | (?<![\w.-]) portal ['"]? [ ]hook[ ] (start|tool) \b
    | `claim_letters`"""
)


def locate(folder: Path) -> Connected:
    """The roles of this folder. With none, the result is empty. A moved folder is refused, not given its parent's."""
    folder = folder.resolve()
    for place, twin in _places(folder):
        for candidate in filter(None, (place, twin)):
            if (connected := profiles.read(candidate)).roles:
                _refuse_if_replaced(connected)
                return replace(connected, borrowed=not folder.is_relative_to(place) or candidate != place)
        if _trace_in(place) or (twin and _trace_in(twin)):
            raise _moved(twin if twin and _trace_in(twin) else place)
    return Connected(folder)


def nearest_url(folder: Path, client: str) -> str | None:
    """The portal that a token from the environment is for. Moved folders do not matter, since no role is chosen."""
    try:
        found: Iterator[Connected] = iter([locate(folder)])
    except Refused as refusal:
        if refusal.code != "moved_folder":
            raise
        found = map(profiles.read, folder.resolve().parents)
    urls = (role.url for connected in found for name, role in connected.defaults.items() if client in ("", name))
    return next(urls, None)


def main_checkout(root: Path) -> Path | None:
    """If this is the top of a linked git worktree, the checkout that it was made from.

    It reads git's own files: every hook comes through here, and starting git would cost more than the hook may.
    """
    pointer = root / ".git"
    if not os.path.isfile(pointer):  # noqa: PTH113  Unlike pathlib, it answers for a folder that we may not enter.
        return None
    private = _linked(pointer)
    if private is None or private.parent.name != "worktrees":
        return None  # A submodule.
    # The main checkout must point back, or any folder could borrow its roles by naming it.
    if _linked(private / "gitdir") != pointer:
        detail = f"The worktree {root} or its main checkout was moved. Run `git worktree repair`, or `portal connect`."
        raise Refused("moved_folder", detail)
    common = _linked(private / "commondir")
    return common.parent if common and common.name == ".git" else None


def _places(folder: Path) -> Iterator[tuple[Path, Path | None]]:
    """Each folder to look in, nearest first. Inside a worktree it comes with its twin in the main checkout."""
    above = [folder, *folder.parents]
    for depth, root in enumerate(above):
        try:
            main = main_checkout(root)
        except Refused:
            yield from ((place, None) for place in above[: depth + 1] if profiles.file_for(place).exists())
            raise
        if main:
            yield from ((place, main / place.relative_to(root)) for place in above[: depth + 1])
            yield from ((place, None) for place in (*main.parents, *root.parents))
            return
    yield from ((place, None) for place in above)


def _linked(file: Path) -> Path | None:
    with suppress(OSError, ValueError):
        return (file.parent / os.fsdecode(file.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")).resolve()
    return None


def _trace_in(place: Path) -> str | None:
    """A file that `connect` wrote there. A user's own skill may be named `portal` too."""
    if place == Path.home():
        return None  # Settings there are the user's own, for every folder.
    for name in (*_SKILL_PAGES, *_SETTINGS):
        with suppress(OSError):
            if (place / name).is_file() and _WRITTEN_BY_CONNECT.search((place / name).read_bytes()):
                return name
    return None


def _refuse_if_replaced(connected: Connected) -> None:
    """Another connected folder may have been renamed to this one's path. A new clone there keeps the roles."""
    with suppress(OSError):
        if connected.inode not in (None, connected.folder.stat().st_ino) and _former_path(connected.folder):
            raise _moved(connected.folder)


def _former_path(place: Path) -> Path | None:
    inode = place.stat().st_ino
    former = (saved.folder for saved in profiles.every_folder() if saved.inode == inode and saved.folder != place)
    return next((path for path in former if not path.exists() or path.stat().st_ino != inode), None)


def _moved(place: Path) -> Refused:
    former = _former_path(place)
    advice = "Run there the line that “Connect an agent” in the admin gives."
    if former:
        return Refused("moved_folder", f"{place} was connected as {former}, and has no token of its own. {advice}")
    return Refused(
        "moved_folder",
        f"{place} has the portal in {_trace_in(place)} but no token: it was moved, cloned or disconnected. {advice} "
        "Or take the portal out of that file.",
    )
