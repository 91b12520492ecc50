"""The writes that a read makes on the side, such as when a token was last used. The read does not wait for the lock.

None of them is acknowledged to anyone, so one that fails is dropped.
"""

import logging
import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

from django.db import Error, close_old_connections

from portal.db.transactions import write_transaction

log = logging.getLogger(__name__)
# Enough when the database is free, so that the caller's next request finds it written.
_PATIENCE_SECONDS = 0.05
_guard = threading.Lock()
_pending: dict[Hashable, Callable[[], object]] = {}
_writers: list[ThreadPoolExecutor] = []


def write(key: Hashable, function: Callable[[], object]) -> None:
    """It replaces a write with the same key that has not begun. Outside a web process it is made at once."""
    if not _writers:
        _attempt(function)
        return
    with _guard:
        is_first, is_new = not _pending, key not in _pending
        _pending[key] = function
    if is_new:
        written = _writers[0].submit(_write_pending, key)
        wait([written], _PATIENCE_SECONDS if is_first else 0)


@contextmanager
def writing() -> Iterator[None]:
    """For the life of a web process."""
    _writers.append(writer := ThreadPoolExecutor(1, "deferred"))
    try:
        yield
    finally:
        _writers.remove(writer)
        writer.shutdown(wait=False, cancel_futures=True)
        _pending.clear()


def _write_pending(key: Hashable) -> None:
    """The key stays pending meanwhile, which tells other readers that waiting is of no use."""
    while function := _pending.get(key):
        try:
            close_old_connections()
            _attempt(function)
        except Exception:
            log.exception("A deferred write failed")
        with _guard:
            if _pending.get(key) is function:
                del _pending[key]
                return


def _attempt(function: Callable[[], object]) -> None:
    try:
        write_transaction(function)()
    except Error as error:
        log.info("A deferred write was dropped: %s", error)
