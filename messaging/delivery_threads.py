"""The threads on either side of the broker, which keep waiting out of requests and out of the worker's own pool."""

import logging
import threading
from collections.abc import Callable, Hashable
from functools import partial

from django.db import connection

log = logging.getLogger(__name__)


class BackgroundThreads:
    """Runs each named job on a thread of its own. Asked again meanwhile, it runs once more afterwards.

    The threads die with the process. Nothing is lost: the outbox has the work, and beat's next sweep finds it.
    """

    def __init__(self, *, most: int) -> None:
        self._most = most
        self._lock = threading.Lock()
        self._asked_again: dict[Hashable, bool] = {}

    def start(self, name: Hashable, job: Callable[[], object]) -> None:
        with self._lock:
            if name in self._asked_again:
                self._asked_again[name] = True
            elif len(self._asked_again) < self._most:
                threading.Thread(target=self._run, args=(name, job), name=f"job-{name}", daemon=True).start()
                self._asked_again[name] = False

    def _run(self, name: Hashable, job: Callable[[], object]) -> None:
        while True:
            try:
                job()
            except Exception:
                log.warning("The job “%s” failed, so notifications wait for the next sweep.", name, exc_info=True)
            finally:
                connection.close()
            with self._lock:
                if not self._asked_again.pop(name):
                    return
                self._asked_again[name] = False


_publishing = BackgroundThreads(most=2)
_delivering = BackgroundThreads(most=32)


def wake_worker(job: str = "messaging.jobs.deliver_notifications") -> None:
    """Returns at once, even when the broker hangs."""
    _publishing.start(f"publish {job}", partial(_publish, job))


def _publish(job: str) -> None:
    from portal.celery import app

    app.send_task(job, retry=False, ignore_result=True, expires=60)


def dispatch(channel_ids: list[int], deliver: Callable[[int], object]) -> None:
    for channel_id in channel_ids:
        _delivering.start(channel_id, partial(deliver, channel_id))
