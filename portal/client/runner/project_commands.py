"""Runs `--setup` and `--check`, the same way in a task's worktree and on a merged change."""

import asyncio
import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from portal.client.git.landing import NotLanded
from portal.client.git.repository import without_redirection
from portal.client.runner.git_options import GitOptions
from portal.client.runner.processes import guarded
from portal.client.runner.scripts import read_lines

# A compiler says most at the start, and a test suite at the end.
_START_CHARS, _END_CHARS = 20_000, 20_000


async def status_of(
    command: Sequence[str], git: GitOptions, top: Path, note: Callable[[str], None], *, heard: Callable[[], None]
) -> int:
    """In the worktree at `top`. It may run an agent's code, so it gets no token, and nothing it starts outlives it."""
    folder, checkout = top / git.subfolder, git.repository.root / git.subfolder
    folder.mkdir(parents=True, exist_ok=True)
    # Only the program is looked for in the checkout: an argument may name a file to write.
    program, *arguments = command
    if os.sep in program and not (folder / program).exists():  # Such as one in a virtual environment.
        program = str(checkout / program)
    environment = {name: value for name, value in without_redirection(os.environ).items() if name[:7] != "PORTAL_"}
    environment |= {"PWD": str(folder), "PORTAL_BASE": git.base, "PORTAL_CHECKOUT": str(checkout)}
    words = [program, *arguments]
    async with guarded(words, folder=folder, environment=environment, stderr=asyncio.subprocess.STDOUT) as process:
        assert process.stdin
        assert process.stdout
        process.stdin.close()
        await read_lines(process.stdout, note, heard=heard)
        return await process.wait()


async def require_success(command: Sequence[str], git: GitOptions, merged: Path) -> None:
    start = end = ""

    def note(text: str) -> None:
        nonlocal start, end
        if len(start) < _START_CHARS:
            start += text
        else:
            end = (end + text)[-_END_CHARS:]

    try:
        async with asyncio.timeout(git.check_seconds):
            if not (status := await status_of(command, git, merged, note, heard=lambda: None)):
                return
        failure = f"ended with status {status}"
    except TimeoutError:
        failure = f"did not end within {git.check_seconds:g} s"
    raise NotLanded("check_failed", f"On the merged result, `{shlex.join(command)}` {failure}.\n\n{start}{end}")
