"""Where waiting requests are held, each as a future on the event loop: no thread and no database connection."""

import asyncio
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import chain

Ticket = asyncio.Future[bool]
EVERY_TOPIC = "*"


class Waiters:
    """Use it from the event loop only.

    Waiters that ask the same question form a queue, and a topic wakes only the first. If that one finds something,
    it wakes the next; if it finds nothing, neither would they. So one letter does not stampede a thousand waiters.
    """

    def __init__(self) -> None:
        self.sequence = 0
        self.closed = False
        self._last_published: dict[str, int] = {}
        self._queues: dict[str, dict[Hashable, dict[Ticket, None]]] = {}

    def wake(self, topics: Sequence[str]) -> None:
        self.sequence += 1
        for topic in topics:
            self._last_published[topic] = self.sequence
        for topic in self._queues if EVERY_TOPIC in topics else topics:
            for question in self._queues.get(topic, ()):
                self.wake_next([topic], question)

    def wake_next(self, topics: Sequence[str], question: Hashable) -> None:
        for topic in topics:
            for ticket in self._queues.get(topic, {}).get(question, ()):
                if not ticket.done():
                    ticket.set_result(True)
                    return

    async def wait(
        self, topics: Sequence[str], question: Hashable, *, since: int, seconds: float, gone: asyncio.Future
    ) -> bool:
        """Return True when a topic is published, or False at the deadline or when the client has gone.

        `since` is the sequence number from before the view ran, so a wake-up during that run is not missed.
        """
        if any(self._last_published.get(topic, 0) > since for topic in (*topics, EVERY_TOPIC)):
            return True
        if gone.done():
            return False
        loop = asyncio.get_running_loop()
        ticket: Ticket = loop.create_future()
        # By hand, since `asyncio.wait` costs each of thousands of waiters two more kilobytes.
        give_up = partial(_give_up, ticket)
        deadline = loop.call_later(seconds, give_up)
        gone.add_done_callback(give_up)
        for topic in topics:
            self._queues.setdefault(topic, {}).setdefault(question, {})[ticket] = None
        try:
            return await ticket
        except asyncio.CancelledError:
            if not ticket.cancelled():
                self.wake_next(topics, question)
            raise
        finally:
            deadline.cancel()
            gone.remove_done_callback(give_up)
            for topic in topics:
                self._leave(topic, question, ticket)

    def close(self) -> None:
        self.closed = True
        for queues in self._queues.values():
            for ticket in chain(*queues.values()):
                _give_up(ticket)

    def _leave(self, topic: str, question: Hashable, ticket: Ticket) -> None:
        queues = self._queues[topic]
        del queues[question][ticket]
        if not queues[question]:
            del queues[question]
        if not queues:
            del self._queues[topic]


def _give_up(ticket: Ticket, *cause: object) -> None:
    if not ticket.done():
        ticket.set_result(False)


waiters = Waiters()


def release_all() -> None:
    """Give every waiter its answer now, because the server is stopping."""
    waiters.close()
