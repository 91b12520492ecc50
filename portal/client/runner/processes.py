"""Starts an agent's process under its guard."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

_GUARD = str(Path(__file__).with_name("guard.py"))


@asynccontextmanager
async def guarded(
    command: Sequence[str], *, folder: Path, environment: Mapping[str, str], stderr: int
) -> AsyncIterator[asyncio.subprocess.Process]:
    """On leaving, the process and all that it started are gone. Its exit status is the agent's."""
    theirs, lifeline = os.pipe()
    process = None
    try:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", _GUARD, str(theirs), *command),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=stderr,
            cwd=folder,
            env=environment,
            pass_fds=[theirs],
            # Ctrl-C, or a signal to the runner's group, must reach the runner alone.
            start_new_session=True,
        )
        yield process
    finally:
        os.close(theirs)
        os.close(lifeline)
        # Not `process.wait()`, which also waits until someone has read what is left in the pipes.
        while process and process.returncode is None:
            await asyncio.sleep(0.01)
        if process:
            vars(process)["_transport"].close()
