"""Runs `--setup` and `--check` on a merged change."""

import asyncio
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from portal.client.git.landing import NotLanded
from portal.client.git.repository import without_redirection
from portal.client.runner.git_options import GitOptions
from portal.client.runner.processes import guarded
from portal.client.runner.scripts import read_lines

# A compiler says most at the start, and a test suite at the end.
_START_CHARS, _END_CHARS = 20_000, 20_000


async def require_success(command: Sequence[str], git: GitOptions, worktree: Path) -> None:
    """It runs an agent's code, so it gets no token, and nothing that it starts outlives it."""
    start = end = ""

    def note(text: str) -> None:
        nonlocal start, end
        if len(start) < _START_CHARS:
            start += text
        else:
            end = (end + text)[-_END_CHARS:]

    folder, checkout, seconds = worktree / git.subfolder, git.repository.root / git.subfolder, git.check_seconds
    folder.mkdir(parents=True, exist_ok=True)
    program = command[0]
    if os.sep in program and not (folder / program).exists():  # Such as one in a virtual environment.
        program = str(checkout / program)
    environment = {name: value for name, value in without_redirection(os.environ).items() if name[:7] != "PORTAL_"}
    environment |= {"PWD": str(folder), "PORTAL_BASE": git.base, "PORTAL_CHECKOUT": str(checkout)}
    words = [program, *command[1:]]
    async with guarded(words, folder=folder, environment=environment, stderr=asyncio.subprocess.STDOUT) as process:
        assert process.stdin
        assert process.stdout
        process.stdin.close()
        try:
            async with asyncio.timeout(seconds):
                await read_lines(process.stdout, note, heard=lambda: None)
                if not (status := await process.wait()):
                    return
            failure = f"ended with status {status}"
        except TimeoutError:
            failure = f"did not end within {seconds:g} s"
    raise NotLanded("check_failed", f"On the merged result, `{shlex.join(command)}` {failure}.\n\n{start}{end}")
