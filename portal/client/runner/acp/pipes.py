"""The SDK's transport over a process's pipes. Its own would hold a line of any length in memory."""

import asyncio
import json
from contextlib import suppress

from portal.client.rest import Json
from portal.client.runner.agents import Job

_LINE_BYTES = 8_000_000


class Pipes:
    def __init__(self, job: Job, writer: asyncio.StreamWriter, reader: asyncio.StreamReader) -> None:
        self._job = job
        self._writer = writer
        self._reader = reader

    async def send(self, message: Json) -> None:
        self._writer.write(json.dumps(message).encode() + b"\n")
        await self._writer.drain()

    async def receive(self) -> Json | None:
        """Whatever is not the protocol goes to the transcript, and is no sign of life."""
        while line := await self._line():
            await asyncio.sleep(0)  # A flood must not keep a stop or a heartbeat waiting.
            with suppress(ValueError, RecursionError):
                if isinstance(message := json.loads(line), dict) and "jsonrpc" in message:
                    self._job.clock.hear()
                    return message
            if line.strip():
                self._job.transcript.add("output", line.decode(errors="replace"))
        return None

    async def close(self) -> None:
        self._writer.close()

    async def _line(self) -> bytes:
        held, size, ended = bytearray(), 0, False
        while not ended:
            try:
                piece, ended = await self._reader.readuntil(), True
            except asyncio.LimitOverrunError as overrun:
                piece = await self._reader.readexactly(overrun.consumed)
            except asyncio.IncompleteReadError as last:
                piece, ended = last.partial, True
            if (size := size + len(piece)) <= _LINE_BYTES:
                held += piece
        return bytes(held) if size <= _LINE_BYTES else f"[A line of {size:,} bytes was left out.]\n".encode()
