"""JSON-RPC batches, which a server of revision 2025-03-26 must take. No other revision has them, nor has the SDK."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from portal.client.rest import Json, Reply

if TYPE_CHECKING:
    from anyio import AsyncFile

REVISION = "2025-03-26"
MOST_MESSAGES = 100


@dataclass
class Batch:
    """Its `messages` go to the SDK one by one, and their `answers` go back together."""

    messages: list[Json] = field(default_factory=list)
    answers: list[Json] = field(default_factory=list)
    # Set when it is refused whole.
    refusal: Json | None = None


def batch_in(text: str | bytes, revision: str | None) -> Batch | None:
    """None if this is no JSON array, which leaves it to the SDK."""
    try:
        members = json.loads(text) if text.lstrip()[:1] in ("[", b"[") else None
    except (ValueError, RecursionError):
        return None
    if members is None:
        return None
    if revision != REVISION:
        return Batch(refusal=_invalid(f"Only revision {REVISION} has batches. Send each message by itself."))
    if not 0 < len(members) <= MOST_MESSAGES:
        return Batch(refusal=_invalid(f"A batch has from 1 to {MOST_MESSAGES} messages."))
    batch = Batch()
    for member in members:
        match member:
            case {"method": "initialize", "id": int() | str() as request_id}:
                batch.answers.append(_invalid("`initialize` cannot be in a batch. Send it by itself.", request_id))
            case {"jsonrpc": "2.0", "method": str()} if type(member.get("id", 0)) in (int, str):
                batch.messages.append(member)
            case {"jsonrpc": "2.0"} if "result" in member or "error" in member:
                pass  # This server asks nothing, so no response is awaited.
            case _:
                batch.answers.append(_invalid("This is not a JSON-RPC message."))
    return batch


def answer_to(message: Json, reply: Reply) -> Json:
    """One member's answer over HTTP. A refusal has no id of its own."""
    if reply.status == 200:
        return reply.json()
    return _invalid(f"HTTP {reply.status}: {reply.content.decode(errors='replace')}", message["id"])


def _invalid(message: str, request_id: int | str | None = None) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": -32600, "message": message}}


class Lines:
    """Standard input and output as the SDK is to see them: one message to a line."""

    def __init__(self, reading: "AsyncFile[str]", writing: "AsyncFile[str]") -> None:
        self._reading = reading
        self._writing = writing
        self._turn = asyncio.Lock()
        self._revision: str | None = None
        # Each batch that is under way, with the ids that it still awaits.
        self._open: list[tuple[Batch, list[Any]]] = []

    async def __aiter__(self) -> AsyncIterator[str]:
        async for line in self._reading:
            batch = batch_in(line, self._revision)
            if batch is None:
                await self._notice(line)
                yield line
            elif batch.refusal:
                await self._put(json.dumps(batch.refusal) + "\n")
            else:
                self._open.append((batch, [message["id"] for message in batch.messages if "id" in message]))
                for single in map(json.dumps, batch.messages):
                    await self._notice(single)
                    yield single
                await self._answer_finished()

    async def write(self, line: str) -> None:
        message = json.loads(line) if self._open else {}
        if "method" not in message and (batch := self._stop_awaiting(message.get("id"))):
            batch.answers.append(message)
            await self._answer_finished()
        else:
            await self._put(line)

    async def flush(self) -> None:
        """Each line is flushed as it is written."""

    async def _notice(self, line: str) -> None:
        try:
            message = json.loads(line) if "initialize" in line or "cancelled" in line else None
        except (ValueError, RecursionError):
            return
        match message:
            case {"method": "initialize", "params": {"protocolVersion": str(revision)}}:
                self._revision = revision
            case {"method": "notifications/cancelled", "params": {"requestId": request_id}}:
                # A cancelled request gets no answer, which must not hold back the rest of its batch.
                self._stop_awaiting(request_id)
                await self._answer_finished()

    def _stop_awaiting(self, request_id: Any) -> Batch | None:
        for batch, awaited in self._open:
            if request_id in awaited:
                awaited.remove(request_id)
                return batch
        return None

    async def _answer_finished(self) -> None:
        finished = [batch for batch, awaited in self._open if not awaited]
        self._open = [(batch, awaited) for batch, awaited in self._open if awaited]
        for batch in finished:
            if batch.answers:
                await self._put(json.dumps(batch.answers) + "\n")

    async def _put(self, line: str) -> None:
        async with self._turn:
            await self._writing.write(line)
            await self._writing.flush()
