"""Where waiting requests rest, each as a future on the event loop: no thread and no database connection."""

import asyncio
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import chain

Ticket = asyncio.Future[bool]
EVERY_BELL = "*"


class Parking:
    """Use it from the event loop only.

    Waiters that ask the same question form a queue, and a bell wakes only the first. If that one finds something,
    it wakes the next; if it finds nothing, neither would they. So one letter does not stampede a thousand waiters.
    """

    def __init__(self) -> None:
        self.sequence = 0
        self.closed = False
        self._last_rung: dict[str, int] = {}
        self._queues: dict[str, dict[Hashable, dict[Ticket, None]]] = {}

    def ring(self, bells: Sequence[str]) -> None:
        self.sequence += 1
        for bell in bells:
            self._last_rung[bell] = self.sequence
        for bell in self._queues if EVERY_BELL in bells else bells:
            for question in self._queues.get(bell, ()):
                self.wake_next([bell], question)

    def wake_next(self, bells: Sequence[str], question: Hashable) -> None:
        for bell in bells:
            for ticket in self._queues.get(bell, {}).get(question, ()):
                if not ticket.done():
                    ticket.set_result(True)
                    return

    async def rest(
        self, bells: Sequence[str], question: Hashable, *, since: int, seconds: float, gone: asyncio.Future
    ) -> bool:
        """Return True when a bell rings, or False at the deadline or when the client has gone.

        `since` is the sequence number from before the view ran, so a bell that rang while it ran is not missed.
        """
        if any(self._last_rung.get(bell, 0) > since for bell in (*bells, EVERY_BELL)):
            return True
        if gone.done():
            return False
        loop = asyncio.get_running_loop()
        ticket: Ticket = loop.create_future()
        # By hand, since `asyncio.wait` costs each of thousands of waiters two more kilobytes.
        give_up = partial(_give_up, ticket)
        deadline = loop.call_later(seconds, give_up)
        gone.add_done_callback(give_up)
        for bell in bells:
            self._queues.setdefault(bell, {}).setdefault(question, {})[ticket] = None
        try:
            return await ticket
        except asyncio.CancelledError:
            if not ticket.cancelled():
                self.wake_next(bells, question)
            raise
        finally:
            deadline.cancel()
            gone.remove_done_callback(give_up)
            for bell in bells:
                self._leave(bell, question, ticket)

    def close(self) -> None:
        self.closed = True
        for queues in self._queues.values():
            for ticket in chain(*queues.values()):
                _give_up(ticket)

    def _leave(self, bell: str, question: Hashable, ticket: Ticket) -> None:
        queues = self._queues[bell]
        del queues[question][ticket]
        if not queues[question]:
            del queues[question]
        if not queues:
            del self._queues[bell]


def _give_up(ticket: Ticket, *cause: object) -> None:
    if not ticket.done():
        ticket.set_result(False)


parking = Parking()


def release_all() -> None:
    """Give every waiter its answer now, because the server is stopping."""
    parking.close()
