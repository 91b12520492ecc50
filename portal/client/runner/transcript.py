"""What an agent said and did, on its way to the portal in batches."""

import asyncio
import os
import re
from collections import deque
from collections.abc import Mapping
from typing import Literal

from portal import limits
from portal.client.rest import Json
from portal.client.runner.link import Link
from portal.text import printed

Kind = Literal["prompt", "message", "thought", "tool", "result", "output", "note"]

ENTRY_CHARS = limits.ENTRY_CHARS
# As JSON a character takes up to 12 bytes, and a request holds 1 MiB.
_BATCH_CHARS = 80_000
_BATCH_SECONDS = 2.0
# While the portal is away or slower than the agent, the start and the end of what is waiting are kept.
_WAITING_CHARS = 600_000
_SECRET_NAME = re.compile(rf"{printed.SECRET_NAME}$", re.IGNORECASE)
# A shorter value, such as `true`, would be found in innocent text.
_SECRET_CHARS = 8


class Transcript:
    def __init__(self, link: Link, run_id: int, environment: Mapping[str, str]) -> None:
        self._link = link
        self._secrets = secrets_in(environment)
        self._path = f"runs/{run_id}/transcript"
        self._first: deque[Json] = deque()
        self._last: deque[Json] = deque()
        self._first_chars = self._last_chars = 0
        self._numbered = 0
        self._has_entries = asyncio.Event()

    def add(self, kind: Kind, text: str, *, title: str = "", call: str = "") -> None:
        """Give whole lines or messages, uncut: a secret is best recognised whole.

        `call` ties a tool's result to its call. Entries are numbered, so the portal sees a gap and ignores a repeat.
        """
        self._numbered += 1
        entry = {
            "number": self._numbered,
            "kind": kind,
            "text": cut(self.masked(text)),
            "title": cut(self.masked(title), limits.LINE_CHARS),
            "call": cut(call, limits.LINE_CHARS),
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

    def masked(self, text: str) -> str:
        """Without the secrets of the agent's environment. The portal masks the rest, which it knows by their shapes."""
        return masked(text, self._secrets)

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


def masked(text: str, secrets: list[str]) -> str:
    text = printed.without_codes(text)
    for secret in secrets:
        text = _without_ends_of(secret, text.replace(secret, printed.MASK))
    return text


def cut(text: str, most: int = ENTRY_CHARS) -> str:
    """With its start and end, and only what a database can store."""
    return printed.cut(text.replace("\0", "\\x00"), most).encode(errors="replace").decode()


def secrets_in(environment: Mapping[str, str]) -> list[str]:
    """Each line by itself, and the longest first, as one may hold another. A path names a secret and is none."""
    values = [value for name, value in environment.items() if _SECRET_NAME.search(name) and not _is_path(value)]
    lines = {line.strip() for value in values for line in value.splitlines()}
    # The portal needs a private key's first and last lines to recognise it.
    return sorted((one for one in lines if len(one) >= _SECRET_CHARS and "-----" not in one), key=len, reverse=True)


def _is_path(value: str) -> bool:
    return value.startswith("/") and os.access(value, os.F_OK)


def _without_ends_of(secret: str, text: str) -> str:
    """Where the text was cut in the middle of the secret."""
    start = text.find(secret[:_SECRET_CHARS], -len(secret))
    if start >= 0 and secret.startswith(text[start:]):
        text = text[:start] + printed.MASK
    last = text.rfind(secret[-_SECRET_CHARS:], 0, len(secret))
    if last >= 0 and secret.endswith(text[: last + _SECRET_CHARS]):
        text = printed.MASK + text[last + _SECRET_CHARS :]
    return text


def _size(entry: Json) -> int:
    return len(entry["text"]) + len(entry["title"]) + len(entry["call"]) + 200
