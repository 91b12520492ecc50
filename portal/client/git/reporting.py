"""Turns a task's work into the `change` of its completion report."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from portal.client.git import changes, committing, worktrees
from portal.client.git.repository import GitError, Repository
from portal.client.git.worktrees import Worktree
from portal.client.http import Client
from portal.client.rest import Json


@dataclass(frozen=True)
class Change:
    # The report's, less the diff's ref.
    fields: Json
    diff: bytes
    # What was done to the repository, for whoever asked.
    notice: str

    def uploaded(self, client: Client, task: Json) -> Json:
        name = f"task-{task['id']}-{self.fields['commit'][:12]}.diff"
        return self.fields | {"diff": client.upload(name, self.diff)["ref"] if self.diff else None}


def for_completion(
    client: Client, folder: Path, path: str, *, asked: bool | None, base: str | None, attempt: int | None
) -> tuple[Json | None, str]:
    """The `change` for the task at this path, and a notice. Unasked, only the task's own worktree gives one."""
    asked = bool(asked) or base is not None
    of_the_run = os.environ.get("PORTAL_WORKTREE")
    folder = Path(of_the_run or folder)
    if not (asked or any((above / ".git").is_file() for above in (folder, *folder.parents))):
        return None, ""
    try:
        return _change_in(folder, client, path, asked=asked, base=base, attempt=attempt)
    except OSError as error:
        if of_the_run:  # A program's sandbox may keep its agent out of `.git`.
            return None, "The runner hands in the change when this run ends."
        raise GitError(f"Cannot hand in the change. {error}") from None


def _change_in(
    folder: Path, client: Client, path: str, *, asked: bool, base: str | None, attempt: int | None
) -> tuple[Json | None, str]:
    try:
        repository = Repository.find(folder)
    except GitError:
        if asked:
            raise
        return None, ""
    if not (asked or any(worktrees.every(repository))):
        return None, ""
    task = client.get(path)
    # The portal will refuse this completion or take it for a repeat, so nothing may be committed for it.
    if not _awaits_a_result(task, client.get("me")["address"], attempt):
        return None, ""
    own = worktrees.find(repository, worktrees.key_of(task))
    # A run for a letter is in the user's checkout, and may complete a task whose work is in its worktree.
    if own and own.is_whole and (own.folder == repository.root or (asked and own.attempt == task["attempt"])):
        if base not in (None, own.base):
            raise GitError(f"The base of {task['ref']} is {own.base}. Leave the base out.")
        change = of_worktree(own, task)
    elif not asked:
        return None, ""
    elif other := next((one for one in worktrees.every(repository) if one.folder == repository.root), None):
        raise GitError(f"This is the worktree of #{other.task}, so its change is not that of {task['ref']}.")
    else:
        change = of_checkout(repository, task, base)
    return change.uploaded(client, task), change.notice


def of_worktree(worktree: Worktree, task: Json) -> Change:
    with worktree.changing():
        committed = committing.commit_worktree(worktree, _message(task)) if worktree.folder.exists() else []
        return _measure(worktree.repository, worktree.branch, worktree.base, committed)


def of_checkout(repository: Repository, task: Json, base: str | None) -> Change:
    """It commits on the current branch, unless that is the base or another task's, where it would skip review."""
    current, head = repository.branch(), repository.commit_of("HEAD")
    base = _usual_base(repository, current) if base is None else base
    if not repository.tip(base):
        raise GitError(f"There is no branch {base} in {repository.root}. The base must be a local branch.")
    committing.require_settled(repository, repository.root)
    is_anothers = current and current.startswith("portal/") and not current.startswith(f"portal/{task['id']}-")
    if current and current != base and not is_anothers:
        return _measure(repository, current, base, committing.commit_checkout(repository, _message(task)))
    if current == base and committing.is_clean(repository, repository.root):
        raise GitError(
            f"This checkout is on {base} with nothing uncommitted, so there is no change against {base}. "
            "Name another base, or complete the task without a change."
        )
    assert head
    branch = worktrees.free_branch(repository, task)
    repository.git("update-ref", f"refs/heads/{branch}", head, "")
    repository.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    try:
        committed = committing.commit_checkout(repository, _message(task))
    except GitError:
        if repository.tip(branch) == head:
            back = ("symbolic-ref", "HEAD", f"refs/heads/{current}")
            repository.git(*(back if current else ("update-ref", "--no-deref", "HEAD", head)))
            repository.git("update-ref", "-d", f"refs/heads/{branch}", head)
        raise
    return _measure(repository, branch, base, committed, f"This checkout is now on the new branch {branch}.")


def _awaits_a_result(task: Json, role: str, attempt: int | None) -> bool:
    """The portal takes one after the lease too, as long as nobody else has started."""
    if task.get("last_holder") != role or attempt not in (None, task["attempt"]):
        return False
    reported = any(report["attempt"] == task["attempt"] for report in task["reports"])
    return task["status"] == "in_progress" or (task["status"] in ("open", "blocked") and not reported)


def _usual_base(repository: Repository, current: str | None) -> str:
    names = ["main", "master", "trunk"]
    with suppress(GitError):
        names.insert(0, repository.git("symbolic-ref", "refs/remotes/origin/HEAD").removeprefix("refs/remotes/origin/"))
    if found := next(filter(repository.tip, names), None):
        return found
    if current and repository.git("for-each-ref", "--count=2", "--format=x", "refs/heads") == "x":
        return current
    raise GitError("Cannot tell which branch is the base. Name it, with --base or the tool's `base`.")


def _message(task: Json) -> str:
    return f"{task['title']}\n\nTask {task['ref']}, attempt {task['attempt']}.\n"


def _measure(repository: Repository, branch: str, base: str, committed: list[str], *notices: str) -> Change:
    commit, base_tip = repository.tip(branch), repository.tip(base)
    if not (commit and base_tip):
        raise GitError(f"There is no branch {base if commit else branch} in {repository.root}.")
    if not (base_commit := repository.ask("merge-base", base_tip, commit)):
        raise GitError(f"{branch} and {base} have no commit in common.")
    said = [*notices, *([f"Committed on {branch}: {committing.listed(committed)}."] if committed else [])]
    try:
        diff = changes.diff_of(repository, base_commit, commit)
    except changes.TooLarge as refusal:
        raise GitError(" ".join([*said, refusal.detail])) from None
    fields = {"branch": branch, "base": base, "base_commit": base_commit, "commit": commit}
    return Change(fields | changes.counts_of(repository, base_commit, commit), diff, " ".join(said))
