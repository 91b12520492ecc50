"""Commits what an agent left uncommitted, in its task's worktree or in a checkout of the user's."""

import re
import shlex
import shutil
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from portal.client.git.repository import GitError, Repository
from portal.client.git.worktrees import Worktree

_MARKER = re.compile(rb"(<{7}|>{7}) ")
_UNFINISHED = {"rebase-merge": "rebase", "rebase-apply": "rebase", "sequencer": "cherry-pick", "BISECT_LOG": "bisect"}
_LOCK_PATIENCE_SECONDS = 5


def commit_worktree(worktree: Worktree, message: str) -> list[str]:
    """The paths that it committed. Nobody is there to answer a hook or a passphrase, so neither is asked."""
    repository, folder = worktree.repository, worktree.folder
    clear_stale_locks(worktree)
    require_settled(repository, folder)
    return_to_branch(worktree)
    return _commit(repository, folder, message, {}, hooks=False)


def commit_checkout(repository: Repository, message: str) -> list[str]:
    """With the user's hooks. If one refuses, what the user had staged is as it was."""
    git_dir = Path(repository.git("rev-parse", "--absolute-git-dir"))
    if (git_dir / "index.lock").exists():
        raise GitError(f"Another git is at work here. If none is, delete {git_dir / 'index.lock'}.")
    with TemporaryDirectory(dir=git_dir, prefix="portal-") as spare:
        with suppress(FileNotFoundError):
            shutil.copy2(git_dir / "index", spare)
        paths = _commit(repository, repository.root, message, {"GIT_INDEX_FILE": f"{spare}/index"}, hooks=True)
    if paths:
        repository.git("reset", "--quiet")
    return paths


def is_clean(repository: Repository, folder: Path) -> bool:
    return not repository.git(
        "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none", cwd=folder
    )


def require_settled(repository: Repository, folder: Path) -> None:
    """A merge whose conflicts were edited away is settled: the commit concludes it."""
    git_dir = Path(repository.git("rev-parse", "--absolute-git-dir", cwd=folder))
    for name, command in _UNFINISHED.items():
        if (git_dir / name).exists():
            raise GitError(f"A `git {command}` is under way in {folder}. Finish or abort it first.")

    def changed(*arguments: str) -> set[str]:
        return set(_names(repository.git("diff", "--name-only", "-z", *arguments, "--", cwd=folder)))

    suspects = changed("--diff-filter=U")
    if (git_dir / "MERGE_HEAD").exists():
        suspects |= changed("HEAD") & changed("MERGE_HEAD")
    if marked := sorted(name for name in suspects if _has_markers(folder / name)):
        raise GitError(f"There are conflict markers in {listed(marked)}. Resolve the conflicts first.")


def return_to_branch(worktree: Worktree) -> None:
    """From a detached HEAD or another branch that goes on from the task's. No file and no other branch changes."""
    repository, folder, ref = worktree.repository, worktree.folder, f"refs/heads/{worktree.branch}"
    if (current := repository.branch(cwd=folder)) == worktree.branch:
        return
    head, tip = repository.commit_of("HEAD", cwd=folder), repository.tip(worktree.branch)
    if not head or (tip and not repository.contains(head, tip)):
        raise GitError(
            f"The worktree is on {current or 'a detached HEAD'}, which lacks commits of {worktree.branch}. "
            f"Commit there, run `git switch {shlex.quote(worktree.branch)}`, and merge what belongs to the task."
        )
    if head != tip:
        # Unlike `update-ref`, it refuses a branch that the user has checked out.
        repository.git("branch", "--force", "--no-track", "--", worktree.branch, head)
    repository.git("symbolic-ref", "HEAD", ref, cwd=folder)


def clear_stale_locks(worktree: Worktree) -> None:
    """Those that a killed git left. While a git is at work in the folder they stay."""
    git_dir = worktree.require_intact()
    locks = [*git_dir.glob("*.lock"), worktree.repository.common_dir / f"refs/heads/{worktree.branch}.lock"]
    deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
    while any(lock.exists() for lock in locks):
        if not _has_a_live_git(worktree.folder):
            for lock in locks:
                lock.unlink(missing_ok=True)
        elif time.monotonic() > deadline:
            raise GitError(f"Another git is at work in {worktree.folder}. Wait for it, or end it.")
        else:
            time.sleep(0.1)


def listed(paths: list[str], most: int = 20) -> str:
    readable = [path.encode(errors="replace").decode() for path in paths[:most]]
    return ", ".join(readable) + (f" and {len(paths) - most} more" if len(paths) > most else "")


def _commit(repository: Repository, folder: Path, message: str, index: dict[str, str], *, hooks: bool) -> list[str]:
    repository.git("add", "--all", cwd=folder, environment=index)
    staged = ("diff-index", "--cached", "--name-only", "-z", "--ignore-submodules=none", "HEAD", "--")
    paths = _names(repository.git(*staged, cwd=folder, environment=index))
    if paths or repository.commit_of("MERGE_HEAD", cwd=folder):
        repository.git(
            *("commit", "--quiet", "--cleanup=whitespace", "--file=-", *([] if hooks else ["--no-gpg-sign"])),
            cwd=folder,
            input=message.encode(errors="replace"),
            environment=index | repository.identity(cwd=folder),
            hooks=hooks,
        )
    return paths


def _names(printed: str) -> list[str]:
    return printed.split("\0")[:-1]


def _has_markers(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as lines:
        return len({found[1] for line in lines if (found := _MARKER.match(line))}) == 2


def _has_a_live_git(folder: Path) -> bool:
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.name() == "git" and Path(process.cwd()).is_relative_to(folder):
                return True
    return False
