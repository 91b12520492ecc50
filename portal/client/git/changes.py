"""What a branch changes against its base."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from portal import limits
from portal.client.git.repository import GitError, Repository, run_isolated

_COMMIT = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")


class TooLarge(GitError):
    """More than the portal would take."""


def diff_of(repository: Repository, base_commit: str, commit: str) -> bytes:
    """The same bytes on every call, so that landing can check what a person read."""
    return _compare(repository, base_commit, commit, "--patch", "--full-index")


def counts_of(repository: Repository, base_commit: str, commit: str) -> dict[str, int]:
    """A binary file has no lines, and a renamed one counts once."""
    rows = [row.split(b"\t")[:2] for row in _compare(repository, base_commit, commit, "--numstat").split(b"\n")[:-1]]
    insertions, deletions = (sum(int(row[side]) for row in rows if row[side] != b"-") for side in (0, 1))
    return {"files": len(rows), "insertions": insertions, "deletions": deletions}


def _compare(repository: Repository, base_commit: str, commit: str, *options: str) -> bytes:
    """In an empty repository that borrows the objects. There no setting or attribute can hide or reword a change."""
    for one in (base_commit, commit):
        if not _COMMIT.fullmatch(one):
            raise GitError(f"{one!r} is not the full id of a commit.")
    with TemporaryDirectory(prefix="portal-diff-") as name:
        empty = Path(name)
        (empty / "refs").mkdir()
        (empty / "HEAD").write_text("ref: refs/heads/none\n")
        sha256 = "repositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n" if len(commit) == 64 else ""
        (empty / "config").write_text(f"[core]\nbare = true\n{sha256}")
        printed = run_isolated(
            *("diff-tree", "-r", "--find-renames", "-l1000", "--ignore-submodules=none", *options),
            *(base_commit, commit, "--"),
            cwd=empty,
            environment={"GIT_DIR": name, "GIT_OBJECT_DIRECTORY": str(repository.common_dir / "objects")},
            most=limits.FILE_BYTES,
        )
    if printed is None:
        raise TooLarge(f"The diff is too large: it may have {limits.FILE_BYTES:,} bytes. Take generated files out.")
    return printed
