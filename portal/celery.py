"""The Celery app. Every Django app keeps its tasks in a module named `jobs`."""

import os
import sys
import threading
from typing import Any

from celery import Celery, Task
from celery.signals import worker_ready

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")

# Celery puts the current folder first on the path, where a user's own tasks.py would shadow our modules.
_path = sys.path.copy()
app = Celery("portal")
sys.path[:] = _path

app.set_default()  # The current app is per thread, and requests run on a pool.
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(related_name="jobs")


class LongJob(Task):
    """A sweep that goes on until nothing is left. What beat sends meanwhile must not fill the worker's pool."""

    def __init__(self) -> None:
        self._running = threading.Lock()

    def __call__(self) -> None:
        if self.request.called_directly:
            self.run()
        elif self._running.acquire(blocking=False):
            try:
                self.run()
            finally:
                self._running.release()


@app.task(name="portal.worker_heartbeat")
def worker_heartbeat() -> None:
    from portal.models import Heartbeat
    from portal.monitoring import health

    health.record_heartbeat(Heartbeat.Process.WORKER)


@worker_ready.connect
def start_heartbeat(sender: Any, **kwargs: Any) -> None:
    """The worker sends itself a job. That proves its broker and its pool, and does not depend on beat."""
    from portal.monitoring import health

    def send() -> None:
        worker_heartbeat.apply_async(expires=health.silence_allowed().total_seconds())

    sender.timer.call_repeatedly(health.heartbeat_seconds(), send)
    send()
