"""Bulk work writes in short transactions, and other writers get in between them."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from django.db import connection
from django.db.models import QuerySet

from portal.db.transactions import write_transaction

R = TypeVar("R")

TURN_SECONDS = 0.1
# Longer than SQLite's longest retry interval, so that a writer in another process is sure to try during it.
_PAUSE_SECONDS = 0.11
_FIRST_BATCH, LARGEST_BATCH = 10, 50
_IDS_IN_A_STATEMENT = 5_000


class _Pace:
    """All of a process's bulk work keeps one pace, or one job would fill the pauses of another."""

    def __init__(self) -> None:
        self._one_at_a_time = threading.RLock()
        self._worked = self._last_end = 0.0

    def run(self, write: Callable[[], R]) -> R:
        self._pause_if_due()  # Before queuing, so that another job gets its turn.
        with self._one_at_a_time:
            self._pause_if_due()
            started = time.monotonic()
            if started - self._last_end >= _PAUSE_SECONDS:
                self._worked = 0
            try:
                return write()
            finally:
                self._last_end = time.monotonic()
                self._worked += self._last_end - started

    def _pause_if_due(self) -> None:
        if self._worked >= TURN_SECONDS:
            time.sleep(max(self._last_end + _PAUSE_SECONDS - time.monotonic(), 0))


_pace = _Pace()


def in_a_turn(write: Callable[[], R]) -> R:
    """One short transaction of many. PostgreSQL needs no pauses: it gives a lock to whoever has waited longest."""
    return _pace.run(write_transaction(write)) if connection.vendor == "sqlite" else write_transaction(write)()


def give_way() -> None:
    """Between a transaction that may have been long and the turns that follow it."""
    if connection.vendor == "sqlite":
        time.sleep(_PAUSE_SECONDS)


def in_batches(sweep: Callable[[int], int]) -> Callable[[], int]:
    """For a sweep that handles up to so many rows and says how many it did: repeat it until none are left.

    Each batch is a turn, with as many rows as the last one showed to fit.
    """

    def timed(size: int) -> tuple[int, float]:
        started = time.perf_counter()
        return sweep(size), time.perf_counter() - started

    def run() -> int:
        total, size = 0, _FIRST_BATCH
        while True:
            done, seconds = in_a_turn(partial(timed, size))
            total += done
            if done < size:
                return total
            size = max(1, min(int(size * TURN_SECONDS / seconds), 2 * size, LARGEST_BATCH))

    return run


def for_each_batch(rows: QuerySet, write: Callable[[list[int]], None], *, size: int = LARGEST_BATCH) -> None:
    """For rows that take long to find and cannot stop matching: only writing a batch of their ids is a turn."""
    ids, last = rows.order_by("pk").values_list("pk", flat=True), 0
    while batch := list(ids.filter(pk__gt=last)[:size]):
        in_a_turn(partial(write, batch))
        last = batch[-1]


def update_each(rows: QuerySet, pks: Sequence[int], **values: object) -> None:
    """For a change that must be seen whole, and is so small for each row that it need not take turns."""
    for start in range(0, len(pks), _IDS_IN_A_STATEMENT):
        rows.filter(pk__in=pks[start : start + _IDS_IN_A_STATEMENT]).update(**values)
