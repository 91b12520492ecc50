"""Beat's scheduler."""

import logging
import time
from datetime import timedelta
from typing import Any

from celery.beat import Scheduler
from django.db import DatabaseError, connection
from django.db.backends.signals import connection_created

from portal.conf.databases import set_up_session
from portal.models import Heartbeat
from portal.monitoring import health

logger = logging.getLogger(__name__)


class SweepScheduler(Scheduler):
    """Keeps no file that a crash could spoil. Every job is safe to repeat, so each runs once at the start instead."""

    next_heartbeat = last_tick = 0.0

    def setup_schedule(self) -> None:
        connection_created.connect(set_up_session)  # Beat does not load the app that would.
        self.merge_inplace(self.app.conf.beat_schedule)
        self._make_all_due()

    def _make_all_due(self) -> None:
        for entry in self.schedule.values():
            entry.last_run_at = self.app.now() - timedelta(days=366)
        self.populate_heap()

    def tick(self, *args: Any, **kwargs: Any) -> float:
        if time.time() < self.last_tick - 1:  # The clock was set back, and every job would wait for as long.
            self._make_all_due()
        self.last_tick = time.time()
        pause: float = super().tick(*args, **kwargs)
        if time.monotonic() >= self.next_heartbeat:
            self.next_heartbeat = time.monotonic() + health.heartbeat_seconds()
            try:
                health.record_heartbeat(Heartbeat.Process.BEAT)
            except DatabaseError as error:
                logger.warning("Beat cannot record its heartbeat: %s", error)
                connection.close()
        return min(pause, self.next_heartbeat - time.monotonic())
