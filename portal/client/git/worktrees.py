"""A branch and a worktree for each task. Every step can be cut off and taken again."""

import json
import os
import re
import shutil
import time
import unicodedata
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, count
from pathlib import Path

from portal.client.git.deleting import delete_folder
from portal.client.git.repository import GitError, Repository
from portal.client.rest import Json

_NAME_CHARS = 40


@dataclass(kw_only=True)
class Worktree:
    """One task's. Its record is in the repository's `.git`, where every role on this machine finds it."""

    repository: Repository
    key: str
    task: int
    branch: str
    base: str
    folder: Path
    # The role that last worked here, and in which attempt.
    role: str = ""
    attempt: int = 0
    # While this is false the folder holds nobody's work: it is being made or removed.
    is_whole: bool = False
    # When `--setup` first began and when it succeeded, by the file system's clock.
    setup_began: int | None = None
    setup_ended: int | None = None
    # The digest of each settings file that was copied here, by its path.
    copies: dict[str, str] = field(default_factory=dict)

    def in_use(self) -> AbstractContextManager[None]:
        """Held while an agent may be working here. Raises `Locked` if another has it."""
        return self.repository.lock(f"use-{self.key}", wait=False)

    def changing(self) -> AbstractContextManager[None]:
        """Held around our own git commands here, which an agent's `portal` runs too."""
        return self.repository.lock(f"change-{self.key}")

    @property
    def git_dir(self) -> Path | None:
        """Git's private folder for this worktree."""
        for pointer in self.repository.common_dir.glob("worktrees/*/gitdir"):
            with suppress(OSError):
                if (pointer.parent / os.fsdecode(pointer.read_bytes()).rstrip("\n")).resolve() == self.folder / ".git":
                    return pointer.parent
        return None

    def require_intact(self) -> Path:
        """Without its link, git would work on whichever repository lies above the folder."""
        git_dir = self.git_dir
        with suppress(GitError):
            if git_dir and Path(self.repository.git("rev-parse", "--absolute-git-dir", cwd=self.folder)) == git_dir:
                return git_dir
        raise GitError(f"{self.folder} is no longer a worktree. Move it away, and the next run makes a new one.")

    def make(self, base: str) -> None:
        """Unless it is there. `base` stands in for a base that is gone."""
        repository = self.repository
        with self.changing():
            if not repository.tip(self.base):
                self.base = base
            if self.is_whole and self.folder.exists():
                try:
                    self.require_intact()
                except GitError:
                    with suppress(GitError):  # The checkout may have been moved.
                        repository.git("worktree", "repair", self.folder)
                    self.require_intact()
                return
            if not (start := repository.tip(self.base)):
                raise GitError(f"There is no branch {self.base} to start from.")
            self.discard()
            (repository.common_dir / f"refs/heads/{self.branch}.lock").unlink(missing_ok=True)
            if not repository.tip(self.branch):
                repository.git("update-ref", "-m", f"Made from {self.base}", f"refs/heads/{self.branch}", start, "")
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            # Git fails if it meets another worktree that is half made.
            with repository.lock("worktrees"):
                repository.git("worktree", "add", "--quiet", "--", self.folder, self.branch)
            self.is_whole = True
            self.save()

    def discard(self) -> None:
        """Not by `git worktree prune`, which would also forget a worktree of the user's on a disk that is away."""
        self.is_whole, self.setup_began, self.setup_ended = False, None, None
        self.save()
        delete_folder(self.folder)
        with self.repository.lock("worktrees"):
            if git_dir := self.git_dir:
                shutil.rmtree(git_dir)

    def now(self) -> int:
        """A time that lies strictly between the change times of earlier and later files here."""
        time.sleep(0.02)
        self.folder.parent.touch()
        time.sleep(0.02)
        return self.folder.parent.stat().st_ctime_ns

    def save(self) -> None:
        fields = {name: value for name, value in vars(self).items() if name != "repository"}
        path = _record(self.repository, self.key)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".new").open("w") as file:
            json.dump(fields, file, default=str)
            file.flush()
            os.fsync(file.fileno())
        path.with_suffix(".new").replace(path)
        # After a power cut, an older record would call a folder with work in it half made.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def forget(self) -> None:
        _record(self.repository, self.key).unlink(missing_ok=True)


def key_of(task: Json) -> str:
    """Another portal has a task of the same number. A portal's URL may change, but not when a task was made."""
    return f"{int(task['id'])}-{round(datetime.fromisoformat(task['created_at']).timestamp() * 1000)}"


def find(repository: Repository, key: str) -> Worktree | None:
    path = _record(repository, key)
    try:
        fields = json.loads(path.read_bytes())
        return Worktree(repository=repository, **fields | {"folder": Path(fields["folder"])})
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError):
        raise GitError(f"Cannot read {path}. Delete it, and the task gets a new worktree.") from None


def every(repository: Repository) -> Iterator[Worktree]:
    for path in sorted(_record(repository, "any").parent.glob("*.json")):
        with suppress(GitError):
            if found := find(repository, path.stem):
                yield found


def assign(repository: Repository, task: Json, base: str) -> Worktree:
    """The task's worktree, which may be yet to make. Its names are chosen once, so a new title changes nothing."""
    with repository.lock("names"):
        if found := find(repository, key_of(task)):
            return found
        branch = free_branch(repository, task)
        folder = _folder_for(repository, branch)
        new = Worktree(
            repository=repository, key=key_of(task), task=task["id"], branch=branch, base=base, folder=folder
        )
        new.save()
        return new


def free_branch(repository: Repository, task: Json) -> str:
    """`portal/7-fix-login`, with a number after it if that is taken."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", task.get("slug") or task["title"]).lower())
    plain = f"portal/{int(task['id'])}-{'-'.join(words)[:_NAME_CHARS].rstrip('-') or 'task'}"
    promised = {worktree.branch for worktree in every(repository)}
    return next(
        name
        for name in chain([plain], (f"{plain}-{number}" for number in count(2)))
        if not (name in promised or repository.tip(name) or _folder_for(repository, name).exists())
    )


def _folder_for(repository: Repository, branch: str) -> Path:
    return repository.scratch.resolve() / "tasks" / branch.removeprefix("portal/")


def _record(repository: Repository, key: str) -> Path:
    return repository.common_dir / "portal" / "tasks" / f"{key}.json"
