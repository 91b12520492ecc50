"""Tells waiters that their answer may have changed. A wake-up is only a hint: the tables are the truth.

PostgreSQL carries topics between processes with LISTEN and NOTIFY. On SQLite there is one web process, which hears its
own topics directly and polls a table for those of other processes.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from django.db import Error, connection, transaction
from django.db.models import Max
from django.utils import timezone

from portal.db.prepared import execute
from portal.db.transactions import write_transaction
from portal.models import Wakeup
from portal.web.waiters import EVERY_TOPIC

Listener = Callable[[Sequence[str]], object]

log = logging.getLogger(__name__)
_CHANNEL = "portal_topics"
_POLL_SECONDS = 0.1
_RETRY_SECONDS = 0.5
_listeners: list[Listener] = []


def publish(*topics: str) -> None:
    """Wake those who wait on these topics, once the current transaction commits."""
    if connection.vendor == "postgresql":
        for topic in topics:
            execute("SELECT pg_notify(%s, %s)", [_CHANNEL, topic])
    elif _listeners:
        for listener in _listeners:
            transaction.on_commit(partial(listener, topics), robust=True)
    else:
        Wakeup.objects.bulk_create(Wakeup(topic=topic) for topic in topics)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Hand the listener every topic that is published, in this process or in another. It is called from any thread."""
    stop = threading.Event()
    _listeners.append(listener)
    threading.Thread(target=_keep_listening, args=(listener, stop), name="wakeups", daemon=True).start()
    try:
        yield
    finally:
        _listeners.remove(listener)
        stop.set()


def _keep_listening(listener: Listener, stop: threading.Event) -> None:
    hear = _notifications if connection.vendor == "postgresql" else _polled_rows
    reported = False
    while not stop.is_set():
        try:
            with connection.wrap_database_errors:
                for topics in hear():
                    reported = False
                    if stop.is_set():
                        break
                    if topics:
                        listener(topics)
        except Error as error:
            if not reported:
                log.warning("Cannot hear wake-ups, and will keep trying: %s", error)
            reported = True
        connection.close()
        stop.wait(_RETRY_SECONDS)


def _notifications() -> Iterator[list[str]]:
    with connection.cursor() as cursor:
        cursor.execute(f"LISTEN {_CHANNEL}")
    yield [EVERY_TOPIC]  # Any may have been published while nobody listened.
    while True:
        for notification in connection.connection.notifies(timeout=1):
            yield [notification.payload]
        yield []


def _polled_rows() -> Iterator[list[str]]:
    seen = Wakeup.objects.aggregate(last=Max("id", default=0))["last"]
    yield [EVERY_TOPIC]
    while True:
        time.sleep(_POLL_SECONDS)
        published = dict(Wakeup.objects.filter(id__gt=seen).values_list("id", "topic"))
        seen = max(published, default=seen)
        yield list(published.values())


@write_transaction
def forget_old() -> None:
    Wakeup.objects.filter(created_at__lt=timezone.now() - timedelta(minutes=1)).delete()
