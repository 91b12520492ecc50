"""`--exec`: any script as an agent."""

import asyncio
import codecs
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from portal.client.runner.agents import AgentFailed, Job
from portal.client.runner.guard import CANNOT_RUN
from portal.client.runner.processes import guarded
from portal.client.runner.transcript import ENTRY_CHARS

# EX_TEMPFAIL, by which a script says that it met its provider's limit.
_TRY_LATER = 75
_ERROR_CHARS = 1500


@dataclass(frozen=True)
class Script:
    """It has no conversation to go on with, so it gets no reminder."""

    command: Sequence[str]
    name: str = "script"

    async def work(self, job: Job) -> None:
        latest = ""

        def note(text: str) -> None:
            nonlocal latest
            latest = (latest + text)[-ENTRY_CHARS:]
            job.transcript.add("output", text)

        job.transcript.add("prompt", job.prompt)
        async with guarded(
            job.located(self.command), folder=job.folder, environment=job.environment, stderr=asyncio.subprocess.STDOUT
        ) as process:
            assert process.stdin
            assert process.stdout
            with suppress(OSError):  # It need not read its prompt.
                process.stdin.write(job.prompt.encode())
                process.stdin.close()
            await read_lines(process.stdout, note, heard=job.clock.hear)
            status = await process.wait()
        if status:
            message = f"The script ended with status {status}.\n{last_lines(latest)}".strip()
            raise AgentFailed(
                message, "limited" if status == _TRY_LATER else "not_started" if status == CANNOT_RUN else "failed"
            )


async def read_lines(stream: asyncio.StreamReader, note: Callable[[str], None], *, heard: Callable[[], None]) -> None:
    """Hands on whole lines, several at a time. A line with no end is cut at a space, once it fills an entry."""
    decoder, held = codecs.getincrementaldecoder("utf-8")("replace"), ""
    try:
        while block := await stream.read(ENTRY_CHARS // 2):
            heard()
            held += decoder.decode(block)
            end = held.rfind("\n") + 1
            if not end and len(held) >= ENTRY_CHARS // 2:
                end = held.rfind(" ", -500) + 1 or len(held)
            if end:
                note(held[:end])
                held = held[end:]
            await asyncio.sleep(0)  # A flood of output must not keep a stop or a heartbeat waiting.
    finally:
        if held := held + decoder.decode(b"", final=True):
            note(held)


def last_lines(text: str) -> str:
    """Whole lines where it can, so that no secret is cut short of being recognised."""
    return text if len(text) <= _ERROR_CHARS else text[-_ERROR_CHARS:].partition("\n")[2]
