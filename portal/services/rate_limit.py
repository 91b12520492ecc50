"""Counts each token's requests in a window that opens with the first, so the cost does not grow with the rate."""

import logging
import math
import re
import threading
import time
from functools import cache

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from portal.errors import RateLimited
from portal.models import Token

log = logging.getLogger(__name__)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class LocalCounter:
    """`add` returns the count so far and the seconds until the window closes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._windows: dict[str, tuple[int, float]] = {}

    def add(self, key: str, period: int) -> tuple[int, float]:
        with self._lock:
            now = time.time()
            count, closes = self._windows.get(key, (0, now))
            if not now < closes <= now + period:  # Further off than that, the clock was set back.
                count, closes = 0, now + period
            self._windows[key] = count + 1, closes
        return count + 1, closes - now


class SharedCounter(LocalCounter):
    """Counts in Redis, for all web processes together. While Redis is down, each counts for itself."""

    _PATIENCE_SECONDS = 0.25
    _REST_SECONDS = 5
    _SCRIPT = """
        if redis.call('PTTL', KEYS[1]) > ARGV[1] * 1000 then redis.call('DEL', KEYS[1]) end
        local count = redis.call('INCR', KEYS[1])
        if count == 1 then redis.call('EXPIRE', KEYS[1], ARGV[1]) end
        return {count, redis.call('PTTL', KEYS[1])}
    """

    def __init__(self, url: str) -> None:
        import redis  # Only this set-up pays for the import.

        super().__init__()
        patience = self._PATIENCE_SECONDS
        client = redis.Redis.from_url(url, socket_timeout=patience, socket_connect_timeout=patience)
        self._count, self._failure = client.register_script(self._SCRIPT), redis.RedisError
        self._next_try = 0.0

    def add(self, key: str, period: int) -> tuple[int, float]:
        if time.monotonic() >= self._next_try:
            try:
                count, milliseconds = self._count([f"portal:rate:{key}"], [period])
                return count, milliseconds / 1000
            except self._failure as error:
                log.warning("Redis does not answer, so this process counts requests by itself: %s", error)
                self._next_try = time.monotonic() + self._REST_SECONDS
        return super().add(key, period)


@cache
def _counter() -> LocalCounter:
    url = settings.CELERY_BROKER_URL
    return SharedCounter(url) if url.startswith(("redis://", "rediss://")) else LocalCounter()


@cache
def parse_rate(rate: str) -> tuple[int, int]:
    """`1200/min` as (1200, 60)."""
    match = re.fullmatch(r"\s*([1-9][0-9]*)\s*/\s*(s|sec|second|m|min|minute|h|hour|d|day)\s*", rate.lower())
    if not match:
        raise ImproperlyConfigured("PORTAL_RATE_LIMIT must be a count per s, min, hour or day, such as 1200/min.")
    return int(match[1]), _SECONDS[match[2][0]]


def count_request(token: Token) -> None:
    allowed, period = parse_rate(settings.PORTAL_RATE_LIMIT)
    # Not its id, which another portal on the same Redis would use too.
    count, left = _counter().add(token.digest[:16], period)
    if count > allowed:
        seconds = max(1, math.ceil(left))
        raise RateLimited(
            f"This token is limited to {settings.PORTAL_RATE_LIMIT} requests. Try again in {seconds} s, "
            "and use `wait` instead of polling.",
            retry_after=seconds,
        )
