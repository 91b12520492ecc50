"""Runs `--setup` and `--check` on a merged change."""

import asyncio
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from portal.client.git.landing import NotLanded
from portal.client.git.repository import without_redirection
from portal.client.runner.processes import guarded
from portal.client.runner.scripts import read_lines

# A compiler says most at the start, and a test suite at the end.
_START_CHARS, _END_CHARS = 20_000, 20_000


async def require_success(command: Sequence[str], folder: Path, seconds: float) -> None:
    """It runs an agent's code, so it gets none of the portal's variables, and nothing that it starts outlives it."""
    start = end = ""

    def note(text: str) -> None:
        nonlocal start, end
        if len(start) < _START_CHARS:
            start += text
        else:
            end = (end + text)[-_END_CHARS:]

    if not await asyncio.to_thread(folder.is_dir):
        raise NotLanded("check_failed", f"The merged result has no folder {folder.name} to run the check in.")
    environment = {name: value for name, value in without_redirection(os.environ).items() if name[:7] != "PORTAL_"}
    environment["PWD"] = str(folder)
    async with guarded(command, folder=folder, environment=environment, stderr=asyncio.subprocess.STDOUT) as process:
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
