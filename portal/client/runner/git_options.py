"""What `portal run --worktrees` was told about git."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from portal.client.git.repository import GitError, Repository


@dataclass(frozen=True, kw_only=True)
class GitOptions:
    repository: Repository
    # The branch that worktrees are made from, and that changes land on.
    base: str
    # The runner's folder, relative to the repository's top. Agents and commands start in its twin.
    subfolder: Path
    # Commands as words. Empty for none.
    setup: Sequence[str] = ()
    merge: bool = False
    check: Sequence[str] = ()
    check_seconds: float


def for_folder(
    folder: Path, *, base: str | None, setup: Sequence[str], merge: bool, check: Sequence[str], check_seconds: float
) -> GitOptions:
    repository = Repository.find(folder)
    base = repository.branch() if base is None else base
    if base is None:
        raise GitError(f"{repository.root} is on no branch. Check one out, or give --base.")
    if not repository.tip(base):
        raise GitError(f"There is no branch {base} in {repository.root}. --base takes a local branch.")
    subfolder = folder.relative_to(repository.root)
    return GitOptions(
        repository=repository,
        base=base,
        subfolder=subfolder,
        setup=setup,
        merge=merge,
        check=check,
        check_seconds=check_seconds,
    )
