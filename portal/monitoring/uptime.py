"""For how long the portal has been within reach. A runner that could not reach it is not taken for dead."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from portal.db.transactions import write_transaction
from portal.models import Uptime


def current() -> Uptime | None:
    return Uptime.objects.first()


@write_transaction
def note_serving(*, afresh: bool = False) -> None:
    """A gap in these notes, as when the machine slept or the database was away, begins a new stretch."""
    now, gap = timezone.now(), timedelta(seconds=3 * _interval())
    unbroken = Uptime.objects.filter(seen_at__gt=now - gap, seen_at__lt=now + gap)
    if afresh or not unbroken.update(seen_at=now):
        Uptime.objects.update_or_create(pk=1, defaults={"since": now, "seen_at": now})


@contextmanager
def noting() -> Iterator[None]:
    """For the life of a web process."""
    stop = threading.Event()

    def keep_noting() -> None:
        afresh = True
        while afresh or not stop.wait(_interval()):
            try:
                note_serving(afresh=afresh)
            except Error:
                connection.close()
            afresh = False

    threading.Thread(target=keep_noting, name="uptime", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _interval() -> float:
    return float(settings.PORTAL_RUN_LEASE_SECONDS / 6)
