"""The one way to write to the database."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import OperationalError, connection, transaction

P = ParamSpec("P")
R = TypeVar("R")

_LOCK_SECONDS = 20
_DEADLOCK, _DEADLOCK_RETRIES = "40P01", 3
# SQLite has one writer at a time and makes the others sleep and retry. Queuing here is fair and immediate.
_sqlite_writer = threading.RLock()


@dataclass(slots=True)
class Write:
    """What the services in one transaction share."""

    # To call after the commit, once the lock is free.
    afterwards: list[Callable[[], None]] = field(default_factory=list)
    # For `portal.db.follow_ups`: how much this transaction has asked of it, and the ids of the rows that it left.
    spent: float = 0
    left_over: list[int] | None = None


_write: ContextVar[Write | None] = ContextVar("write", default=None)


def current_write() -> Write:
    write = _write.get()
    assert write, "Call this inside a write_transaction."
    return write


def write_transaction(function: Callable[P, R]) -> Callable[P, R]:
    """All of the function's writes commit together, or none do."""

    def once(*args: P.args, **kwargs: P.kwargs) -> R:
        if _write.get():
            with transaction.atomic():
                return function(*args, **kwargs)
        outside = _write.set(write := Write())
        try:
            with _sqlite_write_lock(), transaction.atomic():
                result = function(*args, **kwargs)
        finally:
            _write.reset(outside)
        for call in write.afterwards:
            call()
        return result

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


def take_advisory_lock(name: str) -> None:
    """Wait for other transactions that took this name, where there is no row to lock. SQLite's writers already do."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])
