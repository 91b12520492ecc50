"""What a file on this machine is called in its repository. It starts no git, since a hook asks before each edit."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def in_repository(files: Iterable[Path], folder: Path) -> list[str]:
    """The names of those that are in the folder's repository, in any of its worktrees.

    A file that is reached through a link has both names. With no repository, the folder is the root.
    """
    names: list[str] = []
    for file in files:
        with suppress(OSError, ValueError, RuntimeError):
            spellings = (Path(os.path.normpath(file)), file.parent.resolve() / file.name, file.resolve())
            names += filter(None, (name_of(Path(os.path.normpath(one)), folder) for one in dict.fromkeys(spellings)))
    return list(dict.fromkeys(names))


def name_of(file: Path, folder: Path) -> str | None:
    folder = folder.resolve()
    ours = next(filter(None, map(_repository_at, (folder, *folder.parents))), None)
    for root in (file, *file.parents):
        if _repository_at(root) == ours if ours else root.resolve() == folder:
            return file.relative_to(root).as_posix()
    return None


def _repository_at(root: Path) -> Path | None:
    """The git folder that all worktrees share, if this is the root of one."""
    with suppress(OSError):
        git = root / ".git"
        if git.is_file():
            git = root / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
        if (git / "commondir").is_file():
            git /= os.fsdecode((git / "commondir").read_bytes()).strip()
        if git.is_dir():
            return git.resolve()
    return None
