"""Removes the worktree of a task that has ended, if nothing would be lost with it."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from portal.client.git import committing, program_settings
from portal.client.git.repository import GitError
from portal.client.git.worktrees import Worktree

# What a tool fills, and fills again: folders by their name or by a file in them, and single files.
_MADE_FOLDERS = ("__pycache__", "node_modules", "*.egg-info", ".tox", ".nox", ".hypothesis", ".gradle", ".next")
_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")
_MADE_FILES = ("*.pyc", "*.tsbuildinfo", ".coverage", ".eslintcache", ".DS_Store")


def remove(worktree: Worktree, *, landed: bool) -> None:
    """Refuses, with what would be lost. The branch goes too only if all of it has landed."""
    repository = worktree.repository
    with worktree.changing():
        if worktree.is_whole and worktree.folder.exists():
            _require_nothing_to_lose(worktree)
        worktree.discard()
        tip, base = repository.tip(worktree.branch), repository.tip(worktree.base)
        if landed and tip and base and repository.contains(base, tip):
            with suppress(GitError):  # The user has it checked out.
                repository.git("branch", "--delete", "--force", "--", worktree.branch)
        worktree.forget()


def _require_nothing_to_lose(worktree: Worktree) -> None:
    repository, folder, git_dir = worktree.repository, worktree.folder, worktree.require_intact()

    def files(*options: str) -> list[str]:
        return repository.git("ls-files", "-z", *options, cwd=folder).split("\0")[:-1]

    if (git_dir / "locked").exists():
        raise GitError("It is locked.")
    committing.require_settled(repository, folder)
    # Git does not look for edits in a file that is marked as unchanged.
    unwatched = [line for line in files("-v") if line[0] != "H" and (folder / line[2:]).exists()]
    if unwatched or not committing.is_clean(repository, folder):
        raise GitError("It has uncommitted work.")
    head, tip = repository.commit_of("HEAD", cwd=folder), repository.tip(worktree.branch)
    if not (head and tip and repository.contains(tip, head)):
        raise GitError(f"It has commits that are not on {worktree.branch}.")
    links = [line.partition("\t")[2] for line in files("--stage") if line.startswith("160000")]
    if nested := [name for name in links if (folder / name / ".git").exists()]:
        raise GitError(f"It has repositories of its own: {committing.listed(nested, 3)}.")
    if ignored := _irreplaceable(worktree, files("--others", "--ignored", "--exclude-standard")):
        raise GitError(f"It has ignored files that are on no branch: {committing.listed(ignored, 3)}.")


def _irreplaceable(worktree: Worktree, ignored: list[str]) -> list[str]:
    """All but links, what tools make, copies of the checkout's settings, and what `--setup` left unchanged."""

    @cache
    def is_a_cache(folder: Path) -> bool:
        if folder == worktree.folder:
            return False
        is_marked = any((folder / mark).is_file() for mark in _MARKS)
        return is_marked or any(map(folder.match, _MADE_FOLDERS)) or is_a_cache(folder.parent)

    def is_from_setup(path: Path) -> bool:
        began, ended, found = worktree.setup_began, worktree.setup_ended, path.lstat()
        # Package managers link to a store of their own, and each new link moves the change time.
        changed = max(found.st_mtime_ns, began or 0) if found.st_nlink > 1 and path.is_file() else found.st_ctime_ns
        return began is not None and ended is not None and began <= changed <= ended

    def is_replaceable(name: str) -> bool:
        path = worktree.folder / name
        if name.endswith("/"):  # A repository, which git does not look into. An edit leaves its top as it was.
            return all(is_from_setup(inner) for inner in path.rglob("*") if not inner.is_dir())
        is_made = is_a_cache(path.parent) or path.is_symlink() or any(map(path.match, _MADE_FILES))
        return is_made or is_from_setup(path) or program_settings.is_a_copy(worktree, name)

    return [name for name in ignored if not is_replaceable(name)]
