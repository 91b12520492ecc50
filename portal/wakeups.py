"""Tells parked waiters that their answer may have changed. A wake-up is only a hint: the tables are the truth."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from django.db import DatabaseError, connection, transaction
from django.db.models import Max
from django.utils import timezone

from portal.models import Wakeup
from portal.transactions import write_transaction

Listener = Callable[[Sequence[str]], object]

log = logging.getLogger(__name__)
_POLL_SECONDS = 0.1
_listeners: list[Listener] = []


def ring(*bells: str) -> None:
    """Wake those who wait on these bells, once the current transaction commits."""
    if _listeners:
        for listener in _listeners:
            transaction.on_commit(partial(listener, bells), robust=True)
    else:
        Wakeup.objects.bulk_create(Wakeup(bell=bell) for bell in bells)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Hand the listener every bell that is rung, in this process or in another. It is called from any thread."""
    stop = threading.Event()
    thread = threading.Thread(target=_poll, args=(listener, stop), name="wakeups", daemon=True)
    _listeners.append(listener)
    thread.start()
    try:
        yield
    finally:
        _listeners.remove(listener)
        stop.set()


def _poll(listener: Listener, stop: threading.Event) -> None:
    seen = None
    while not stop.is_set():
        try:
            if seen is None:
                seen = Wakeup.objects.aggregate(last=Max("id", default=0))["last"]
            if rung := dict(Wakeup.objects.filter(id__gt=seen).values_list("id", "bell")):
                seen = max(rung)
                listener(list(rung.values()))
        except DatabaseError as error:
            log.warning("Cannot read wake-ups: %s", error)
            connection.close()
            stop.wait(1)
        stop.wait(_POLL_SECONDS)
    connection.close()


@write_transaction
def forget_old() -> None:
    Wakeup.objects.filter(created_at__lt=timezone.now() - timedelta(minutes=1)).delete()
