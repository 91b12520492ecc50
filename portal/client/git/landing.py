"""Merges a reviewed commit with the base, away from every checkout. `advancing` then moves the base to the result."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from portal.client.git.changes import TooLarge, diff_of
from portal.client.git.deleting import delete_folder
from portal.client.git.repository import GitError, Repository

_FOLDER = "portal-landing"


class NotLanded(Exception):
    """With `waiting` the message is for a person, and otherwise for the agent."""

    def __init__(self, outcome: Literal["conflict", "check_failed", "mismatch", "waiting"], message: str) -> None:
        super().__init__(message)
        self.outcome = outcome


@dataclass(frozen=True, kw_only=True)
class Reviewed:
    """A change as the portal has it. An agent may have made up any of this."""

    base: str
    base_commit: str
    commit: str
    diff_sha256: str


@dataclass(frozen=True)
class Landing:
    """Use it under the repository's `landing` lock. It keeps no record: the base itself says what has landed."""

    repository: Repository
    base: str
    change: Reviewed

    @property
    def folder(self) -> Path:
        return self.repository.scratch / _FOLDER

    def tip(self) -> str:
        if not (tip := self.repository.tip(self.base)):
            raise NotLanded("waiting", f"There is no branch {self.base} in {self.repository.root} any more.")
        return tip

    def verify(self) -> None:
        """That the change belongs here, and that the diff which was shown is the commit's."""
        change, repository = self.change, self.repository
        if change.base != self.base:
            raise NotLanded(
                "waiting",
                f"This change was made for the branch {change.base}, but the runner lands on {self.base}. "
                "Start the runner with the right --base, or return the task.",
            )
        if repository.commit_of(change.commit) != change.commit:
            raise NotLanded(
                "waiting", f"The commit {change.commit} is not in {repository.root}. Fetch it, or return the task."
            )
        if not self._has_the_diff_that_was_shown():
            raise NotLanded(
                "mismatch", f"The diff that was reviewed is not that of {change.commit}. Complete the task again."
            )

    def _has_the_diff_that_was_shown(self) -> bool:
        change = self.change
        if self.repository.commit_of(change.base_commit) != change.base_commit:
            return False
        try:
            diff = diff_of(self.repository, change.base_commit, change.commit)
        except TooLarge:
            return False
        return hashlib.sha256(diff).hexdigest() == change.diff_sha256

    def landed_in(self, tip: str) -> str | None:
        """The commit that brought the change to the base, if it is there."""
        commit = self.change.commit
        if not self.repository.contains(tip, commit):
            return None
        descendants = set(self.repository.git("rev-list", "--ancestry-path", f"{commit}..{tip}").split())
        line = self.repository.git("rev-list", "--first-parent", "--parents", f"{commit}..{tip}").splitlines()
        for one, first_parent, *_ in reversed([row.split() for row in line if " " in row]):
            if one in descendants:
                return commit if first_parent == commit else one
        return commit

    def merge(self, tip: str, subject: str) -> str:
        """The merge commit, which `folder` then has checked out. No branch moves."""
        repository, commit = self.repository, self.change.commit
        # From any other fork point, the merge would bring more or less than the diff showed.
        if repository.ask("merge-base", "--all", tip, commit) != self.change.base_commit:
            raise NotLanded(
                "mismatch",
                f"The diff that was reviewed starts from {self.change.base_commit}, which is not where {commit} "
                f"leaves {self.base}. Bring your branch up to date with {self.base}, and complete the task again.",
            )
        self.clear()
        with repository.lock("worktrees"):
            repository.git("worktree", "add", "--quiet", "--detach", self.folder, tip)
        try:
            repository.git(
                *("-c", "rerere.enabled=false", "merge", "--no-ff", "--no-edit", "--no-log", "--no-stat"),
                *("--no-gpg-sign", "--no-verify-signatures", "--cleanup=whitespace", "--message", subject, commit),
                cwd=self.folder,
                environment=repository.identity(cwd=self.folder),
            )
        except GitError as error:
            if not repository.git("ls-files", "--unmerged", cwd=self.folder):
                raise
            raise NotLanded("conflict", error.stdout) from None
        return repository.git("rev-parse", "HEAD", cwd=self.folder)

    def clear(self) -> None:
        """By hand: git cannot remove a half-made worktree, and `worktree prune` would take the user's too."""
        with self.repository.lock("worktrees"):
            shutil.rmtree(self.repository.common_dir / "worktrees" / _FOLDER, ignore_errors=True)
        with suppress(OSError):  # The next merge then fails, and says why.
            delete_folder(self.folder)
