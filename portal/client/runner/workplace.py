"""Moves a run into its task's worktree, and readies that for the agent."""

import asyncio
import shlex
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from portal.client.errors import Refused
from portal.client.git import committing, program_settings, worktrees
from portal.client.git.repository import GitError, Locked, without_redirection
from portal.client.git.worktrees import Worktree
from portal.client.rest import Json
from portal.client.runner.agents import AgentFailed, Driver, Job
from portal.client.runner.git_options import GitOptions
from portal.client.runner.project_commands import status_of
from portal.client.runner.scripts import last_lines
from portal.client.runner.threads import in_thread
from portal.client.runner.transcript import ENTRY_CHARS

_WHERE = """

## Where you work

You are in {folder}, in a git worktree that is this task's alone. Its branch is {branch}, made from {base}. What \
earlier attempts did is still here. Change nothing in {checkout}, stay on this branch, and do not push.
When you complete the task, whatever is uncommitted is committed, and your reviewer gets the diff against {base}. So \
first delete any file that does not belong in it.
If your change conflicts with {base}: commit your work, run `git merge {base}`, edit each conflicted file until it \
has both sides' intent and no conflict markers, and complete the task again."""
_NO_TASK = """

## Where you work

This run has no task, so you are in a person's own checkout. Change no file here, and do not switch its branch. \
Work that changes the repository belongs in a task, which gets a worktree of its own."""


@dataclass(frozen=True)
class InWorktree:
    """A driver that has another work in the task's worktree. The run is renewed, and can be stopped, all along."""

    driver: Driver
    options: GitOptions
    task: int | None

    @property
    def name(self) -> str:
        return self.driver.name

    async def work(self, job: Job) -> None:
        if self.task is None:
            job.prompt += _NO_TASK
            await self.driver.work(job)
            return
        async with self._entered(job, await job.link.get(f"tasks/{self.task}")):
            await self.driver.work(job)

    @asynccontextmanager
    async def _entered(self, job: Job, task: Json) -> AsyncIterator[None]:
        options, checkout = self.options, job.folder
        with ExitStack() as held:
            try:
                with job.clock.stopped():
                    worktree = await in_thread(worktrees.assign, options.repository, task, options.base)
                    while not _take(held, worktree):  # The agent of the attempt before is still ending.
                        await asyncio.sleep(0.1)
                    worktree = await in_thread(ready, options, task, job.link.profile.address)
            except (GitError, OSError) as error:
                raise AgentFailed(f"The worktree could not be made. {error}", "not_started") from None
            job.folder, job.checkout = worktree.folder / options.subfolder, checkout
            job.environment = without_redirection(job.environment) | await in_thread(_lent, worktree, checkout)
            job.environment |= {"PWD": str(job.folder), "PORTAL_WORKTREE": str(worktree.folder)}
            job.prompt += _WHERE.format(
                folder=job.folder,
                branch=worktree.branch,
                base=shlex.quote(worktree.base),
                checkout=options.repository.root,
            )
            job.transcript.add("note", f"On the branch {worktree.branch}, in {job.folder}.")
            if worktree.setup_ended is None:
                await _set_up(job, worktree, options)
            yield


def ready(options: GitOptions, task: Json, role: str) -> Worktree:
    """For a caller that has the worktree in use. It reads the record anew: the last to have it may have changed it."""
    worktree = worktrees.assign(options.repository, task, options.base)
    worktree.role, worktree.attempt = role, task["attempt"]
    worktree.make(options.base)
    with worktree.changing():
        committing.clear_stale_locks(worktree)
        with suppress(GitError):  # What is left unsettled is the agent's to settle.
            _catch_up(worktree)
        (worktree.folder / options.subfolder).mkdir(parents=True, exist_ok=True)
        program_settings.copy_into(worktree, options.subfolder)
    return worktree


def _take(held: ExitStack, worktree: Worktree) -> bool:
    try:
        held.enter_context(worktree.in_use())
    except Locked:
        return False
    return True


def _catch_up(worktree: Worktree) -> None:
    """A branch with no work of its own follows the base, on which the task's steps may have landed meanwhile."""
    repository, folder = worktree.repository, worktree.folder
    committing.require_settled(repository, folder)
    committing.return_to_branch(worktree)
    base = repository.tip(worktree.base)
    if base and base != repository.tip(worktree.branch) and committing.is_clean(repository, folder):
        repository.git("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", base, cwd=folder)


def _lent(worktree: Worktree, checkout: Path) -> dict[str, str]:
    """The variables without which the agent could not work as it would in the checkout."""
    from portal.client.connect import trust

    variables = worktree.repository.identity(cwd=worktree.folder)  # Even `git merge` needs one.
    # The other programs trust a worktree as they do its checkout. Gemini CLI goes by the path alone.
    with suppress(Refused, OSError):
        if trust.gemini_trusts(checkout):
            variables["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    return variables


async def _set_up(job: Job, worktree: Worktree, options: GitOptions) -> None:
    """It counts as done only once it has succeeded."""
    if not options.setup:
        if worktree.setup_began:  # Or a later setup would pass this agent's files off as its own.
            worktree.setup_began = None
            await in_thread(worktree.save)
        return
    latest = ""

    def note(text: str) -> None:
        nonlocal latest
        latest = (latest + text)[-ENTRY_CHARS:]
        job.transcript.add("output", text)

    worktree.setup_began = worktree.setup_began or await in_thread(worktree.now)
    await in_thread(worktree.save)
    job.transcript.add("note", f"Setting up: {shlex.join(options.setup)}")
    status = await status_of(options.setup, options, worktree.folder, note, heard=job.clock.hear)
    if status:
        raise AgentFailed(f"--setup ended with status {status}.\n{last_lines(latest)}".strip(), "not_started")
    worktree.setup_ended = await in_thread(worktree.now)
    await in_thread(worktree.save)
