"""What an agent said and did, on its way to the portal in batches."""

import asyncio
from collections import deque
from typing import Literal

from portal.client.rest import Json
from portal.client.runner.link import Link

Kind = Literal["prompt", "message", "thought", "tool", "result", "output", "note"]

ENTRY_CHARS = 16_000
_BATCH_CHARS = 100_000
_BATCH_SECONDS = 2.0
# While the portal is away or slower than the agent, the start and the end of what is waiting are kept.
_WAITING_CHARS = 600_000


class Transcript:
    def __init__(self, link: Link, run_id: int) -> None:
        self._link = link
        self._path = f"runs/{run_id}/transcript"
        self._first: deque[Json] = deque()
        self._last: deque[Json] = deque()
        self._first_chars = self._last_chars = 0
        self._numbered = 0
        self._has_entries = asyncio.Event()

    def add(self, kind: Kind, text: str, *, title: str = "", call: str = "") -> None:
        """Give whole lines or messages: a secret that is split over two entries could not be masked.

        `call` ties a tool's result to its call. Entries are numbered, so the portal sees a gap and ignores a repeat.
        """
        self._numbered += 1
        entry = {
            "number": self._numbered,
            "kind": kind,
            "text": cut(text),
            "title": cut(title, 300),
            "call": call[:100],
        }
        if self._first_chars < _WAITING_CHARS and not self._last:
            self._first.append(entry)
            self._first_chars += _size(entry)
        else:
            self._last.append(entry)
            self._last_chars += _size(entry)
            while self._last_chars > _WAITING_CHARS:
                self._last_chars -= _size(self._last.popleft())
        self._has_entries.set()

    async def keep_sending(self) -> None:
        while await self._has_entries.wait():
            await asyncio.sleep(_BATCH_SECONDS)
            await self.send_all()

    async def send_all(self) -> None:
        while self._first or self._last:
            if not self._first:
                self._first, self._first_chars, self._last, self._last_chars = self._last, self._last_chars, deque(), 0
            batch, chars = [], 0
            for entry in self._first:
                if (chars := chars + _size(entry)) > _BATCH_CHARS:
                    break
                batch.append(entry)
            await self._link.post(self._path, entries=batch)
            for _ in batch:
                self._first_chars -= _size(self._first.popleft())
        self._has_entries.clear()


def cut(text: str, most: int = ENTRY_CHARS) -> str:
    """With its start and end, and only what a database can store."""
    if len(text) > most:
        text = f"{text[: most // 2 - 30]} [… {len(text) - most + 60:,} characters …] {text[30 - most // 2 :]}"
    return text.replace("\0", "\\x00").encode(errors="replace").decode()


def _size(entry: Json) -> int:
    return len(entry["text"]) + len(entry["title"]) + 200
