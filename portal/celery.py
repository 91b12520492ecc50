"""The Celery app. Every Django app keeps its tasks in a module named `jobs`."""

import os
import sys
from typing import Any

from celery import Celery
from celery.signals import worker_ready

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")

# Celery puts the current folder first on the path, where a user's own tasks.py would shadow our modules.
_path = sys.path.copy()
app = Celery("portal")
sys.path[:] = _path

app.set_default()  # The current app is per thread, and requests run on a pool.
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(related_name="jobs")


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
