"""The one way to write to the database."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import OperationalError, connection, transaction
from django.db.models import QuerySet

P = ParamSpec("P")
R = TypeVar("R")

_LOCK_SECONDS = 20
_DEADLOCK, _DEADLOCK_RETRIES = "40P01", 3
_BATCH = 100
# Longer than SQLite's longest retry interval, so that a writer in another process gets in between batches.
PAUSE_SECONDS = 0.11
# SQLite has one writer at a time and makes the others sleep and retry. Queuing here is fair and immediate.
_sqlite_writer = threading.RLock()


def write_transaction(function: Callable[P, R]) -> Callable[P, R]:
    """All of the function's writes commit together, or none do."""

    def once(*args: P.args, **kwargs: P.kwargs) -> R:
        with _sqlite_write_lock(), transaction.atomic():
            return function(*args, **kwargs)

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        # PostgreSQL breaks a deadlock by undoing one side, which then goes again from the top.
        for _ in range(0 if connection.in_atomic_block else _DEADLOCK_RETRIES):
            try:
                return once(*args, **kwargs)
            except OperationalError as error:
                if getattr(error.__cause__, "sqlstate", None) != _DEADLOCK:
                    raise
        return once(*args, **kwargs)

    return run


@contextmanager
def _sqlite_write_lock() -> Iterator[None]:
    if connection.vendor != "sqlite":
        yield
    elif _sqlite_writer.acquire(timeout=_LOCK_SECONDS):
        try:
            yield
        finally:
            _sqlite_writer.release()
    else:
        raise OperationalError("timed out waiting for a turn to write")


def in_batches(sweep: Callable[[int], int]) -> Callable[[], int]:
    """For a sweep that handles up to so many rows and says how many it did: repeat it until none are left.

    Each batch is a transaction of its own, so a large backlog does not keep other writers waiting.
    """
    batch = write_transaction(sweep)

    def run() -> int:
        total = 0
        while (done := batch(_BATCH)) == _BATCH:
            total += done
            time.sleep(PAUSE_SECONDS)
        return total + done

    return run


def for_each_batch(rows: QuerySet, write: Callable[[list[int]], None], *, size: int = _BATCH) -> None:
    """For rows that take long to find and cannot stop matching: only writing a batch of their ids is a transaction."""
    ids, last = rows.order_by("pk").values_list("pk", flat=True), 0
    while batch := list(ids.filter(pk__gt=last)[:size]):
        if last:
            time.sleep(PAUSE_SECONDS)
        write_transaction(write)(batch)
        last = batch[-1]


def take_advisory_lock(name: str) -> None:
    """Wait for other transactions that took this name, where there is no row to lock. SQLite's writers already do."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])
