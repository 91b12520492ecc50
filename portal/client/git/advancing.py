"""Moves a branch forward, with the checkout that has it, and touches none of the user's own work."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from portal.client.git.repository import GitError, Repository

_FILES_NAMED = 10
# What git leaves in a worktree's own folder in the middle of each.
_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase or `git am`",
}
# These name a branch that is still in use, though HEAD has left it.
_RETURNING_TO = {
    "rebase-merge/head-name": "rebase",
    "rebase-merge/update-refs": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}
# One `git merge --ff-only` moves a branch and its files, so no crash of ours comes between the two. But it takes no
# expected value, nor a branch's name. Git runs this before it touches a file, and again with the branch locked.
_COMPARE = """#!/bin/sh
cat > /dev/null
test "$1" = prepared || exit 0
test -z "$LANDING_PLACE" || test "$(git symbolic-ref --quiet HEAD)" = "$LANDING_REF" || exit 1
test -n "$LANDING_PLACE" || test -z "$(git for-each-ref --format='%(worktreepath)' "$LANDING_REF")" || exit 1
now=$(git rev-parse --verify "$LANDING_REF")
test "$now" = "$LANDING_OLD" || test "$now" = "$LANDING_NEW"
"""


class InTheWay(Exception):
    """Says what a person has to do before the branch can move."""


@dataclass(frozen=True)
class Advance:
    repository: Repository
    branch: str
    old: str
    new: str

    @property
    def _ref(self) -> str:
        return f"refs/heads/{self.branch}"

    def require_clear_way(self) -> Path | None:
        """The checkout that has the branch, if any. It only reads, so it can be repeated while the user works."""
        self._require_no_rebase()
        if not (place := self._checkout()):
            return None
        private = Path(self.repository.git("rev-parse", "--absolute-git-dir", cwd=place))
        for name, operation in _UNDER_WAY.items():
            if (private / name).exists():
                raise InTheWay(f"A {operation} is in progress in {place}. Finish or abort it.")
        if paths := sorted(self._endangered(place)):
            more = f" and {len(paths) - _FILES_NAMED} more" if len(paths) > _FILES_NAMED else ""
            raise InTheWay(
                f"Landing would overwrite uncommitted work in {place}: {', '.join(paths[:_FILES_NAMED])}{more}. "
                "Commit, stash or move it."
            )
        return place

    def make(self) -> bool:
        """False if the branch, or where it is checked out, has changed meanwhile. Then nothing was done."""
        place = self.require_clear_way()
        if self.repository.tip(self.branch) != self.old:
            return False
        if place:
            command = ["merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures"]
            command += ["--no-squash", "--commit", "--quiet", self.new]
        else:
            command = ["update-ref", "-m", "portal: land", self._ref, self.new, self.old]
        expected = {"REF": self._ref, "OLD": self.old, "NEW": self.new, "PLACE": str(place or "")}
        try:
            self.repository.git(
                *("-c", f"core.hooksPath={self._hooks()}", *command),
                cwd=place,
                environment={f"LANDING_{name}": value for name, value in expected.items()},
            )
        except GitError as error:
            if self.repository.tip(self.branch) != self.old or self._checkout() != place:
                return False
            raise InTheWay(f"{self.branch} cannot move in {place or self.repository.root}. {error.detail}") from None
        return True

    def _hooks(self) -> Path:
        hook = self.repository.scratch / "landing-hooks" / "reference-transaction"
        hook.parent.mkdir(parents=True, exist_ok=True)
        hook.write_text(_COMPARE)
        hook.chmod(0o700)
        return hook.parent

    def _checkout(self) -> Path | None:
        listed = self.repository.git("worktree", "list", "--porcelain").split("\n\n")
        places = [
            Path(entry.partition("\nHEAD ")[0].removeprefix("worktree "))
            for entry in listed
            if f"branch {self._ref}" in entry.split("\n")
        ]
        if not places:
            return None
        if len(places) > 1:
            raise InTheWay(f"{self.branch} is checked out in both {places[0]} and {places[1]}. Leave it in one.")
        if not places[0].is_dir():
            raise InTheWay(f"{self.branch} is checked out in {places[0]}, which is gone. Run `git worktree prune`.")
        # Where `.git` is kept elsewhere, as a submodule's is, git lists that folder in place of the checkout.
        return self.repository.root if places[0].resolve() == self.repository.common_dir else places[0]

    def _require_no_rebase(self) -> None:
        common = self.repository.common_dir
        for private in (common, *common.glob("worktrees/*")):
            for name, operation in _RETURNING_TO.items():
                try:
                    named = os.fsdecode((private / name).read_bytes()).split("\n")
                except (FileNotFoundError, NotADirectoryError):
                    continue
                if self._ref in named or self.branch in named:
                    raise InTheWay(f"A {operation} of {self.branch} is in progress. Finish or abort it.")

    def _endangered(self, place: Path) -> set[str]:
        """Git would refuse most of these too, but only by trying, and it would bring back a file that was deleted."""

        def paths(*arguments: str) -> set[str]:
            listed = self.repository.git(arguments[0], "-z", "--name-only", "--no-renames", *arguments[1:], cwd=place)
            return set(listed.split("\0")) - {""}

        changed = paths("diff-tree", "-r", self.old, self.new, "--")
        added = paths("diff-tree", "-r", "--diff-filter=A", self.old, self.new, "--")
        # What is staged exactly as it would land is no obstacle. A git that was killed may have left it so.
        coming = changed & paths("diff-index", "--cached", self.new, "--")
        staged = paths("diff-index", "--cached", self.old, "--")
        # Not `diff`, which would write the index, nor `diff-files`, which takes a touched file for an edited one.
        status = self.repository.git("status", "-z", "--no-renames", "-uno", "--ignore-submodules=all", cwd=place)
        edited = {entry[3:] for entry in status.split("\0") if entry and entry[1] != " "}
        untracked = {found for path in added & coming for found in _occupying(place, path)} - (changed - added)
        return coming & (staged | edited) | untracked


def _occupying(place: Path, path: str) -> Iterator[str]:
    """The files, ignored or not, that would have to go for a new file to be written there."""
    for step in (*reversed(Path(path).parents[:-1]), Path(path)):
        there = place / step
        if there.is_symlink() or (there.exists() and not there.is_dir()):
            yield str(step)
            return
    for inner in (place / path).rglob("*"):
        if inner.is_symlink() or not inner.is_dir():
            yield str(inner.relative_to(place))
