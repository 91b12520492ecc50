"""What the runner needs of a way to drive an agent, and what such a driver is given."""

import os
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from portal import limits
from portal.client.rest import Json
from portal.client.runner.link import Link
from portal.client.runner.transcript import Transcript

Outcome = Literal["clean", "failed", "not_started", "limited", "interrupted"]


class AgentFailed(Exception):
    """Its message is shown to a person."""

    def __init__(self, message: str, outcome: Outcome = "failed") -> None:
        super().__init__(message)
        self.outcome = outcome


class Clock:
    """How long the agent has worked and been silent. It stands still while a person is awaited."""

    def __init__(self) -> None:
        self._began = self._heard = time.monotonic()
        self._waits = 0
        self._stopped_at = 0.0

    @property
    def worked(self) -> float:
        return self._now() - self._began

    @property
    def silent(self) -> float:
        return self._now() - self._heard

    def hear(self) -> None:
        self._heard = self._now()

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self._stopped_at, self._waits = self._now(), self._waits + 1
        try:
            yield
        finally:
            self._waits -= 1
            if not self._waits:
                self._began += time.monotonic() - self._stopped_at
                self.hear()

    def _now(self) -> float:
        return self._stopped_at if self._waits else time.monotonic()


@dataclass(frozen=True, kw_only=True)
class Limits:
    """In seconds."""

    startup: float
    silence: float
    patience: float


@dataclass
class Usage:
    """The run's totals so far. None is unknown."""

    tokens: int | None = None
    usd: float | None = None
    session: str | None = None

    def reported(self) -> Json:
        """Within the portal's limits, since it would refuse the whole heartbeat or ending for one wild figure."""
        return {
            "tokens": self.tokens and min(self.tokens, limits.RUN_TOKENS),
            "usd": self.usd and min(self.usd, limits.RUN_USD),
            "session": self.session,
        }


@dataclass(kw_only=True)
class Job:
    """One run, as its driver sees it."""

    run_id: int
    prompt: str
    # The conversation to resume, or empty.
    session: str
    folder: Path
    # The whole environment for the agent, with the run's token.
    environment: dict[str, str]
    limits: Limits
    # With the runner's token, which the agent never gets.
    link: Link
    transcript: Transcript
    # What to tell an agent that ended its turn with work left open, or None.
    reminder: Callable[[], Awaitable[str | None]]
    clock: Clock = field(default_factory=Clock)
    usage: Usage = field(default_factory=Usage)
    # The runner's own folder, if `folder` is its twin in a worktree.
    checkout: Path | None = None

    def located(self, command: Sequence[str]) -> list[str]:
        """With the full path of each file that it names and that only the checkout has, such as an untracked script."""

        def locate(word: str) -> str:
            # Unlike pathlib, these answer for a word that is too long to be a file's name.
            if self.checkout and os.path.isfile(self.checkout / word) and not os.path.exists(self.folder / word):  # noqa: PTH110, PTH113
                return str(self.checkout / word)
            return word

        program, *arguments = command
        return [locate(program) if os.sep in program else program, *map(locate, arguments)]


class Driver(Protocol):
    @property
    def name(self) -> str:
        """A slug for the portal's records, such as `codex`."""

    async def work(self, job: Job) -> None:
        """Return after a clean turn, or raise `AgentFailed`. Cancelled, it has about a second to leave no process."""
