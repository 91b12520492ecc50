"""Counts each token's requests in fixed windows, so that the cost does not grow with the rate."""

import math
import re
import time
from functools import cache as memoize

from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import ImproperlyConfigured

from portal.errors import RateLimited
from portal.models import Token

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


@memoize
def parse_rate(rate: str) -> tuple[int, int]:
    """`1200/min` as (1200, 60)."""
    match = re.fullmatch(r"\s*([1-9][0-9]*)\s*/\s*(s|sec|second|m|min|minute|h|hour|d|day)\s*", rate.lower())
    if not match:
        raise ImproperlyConfigured(f"PORTAL_RATE_LIMIT must look like 1200/min (or /s, /hour, /day), not {rate!r}.")
    return int(match[1]), _SECONDS[match[2][0]]


def count_request(token: Token) -> None:
    allowed, period = parse_rate(settings.PORTAL_RATE_LIMIT)
    now = time.time()
    # Each token's window opens with its first request, so refused agents do not all come back at once.
    window_end = cache.get_or_set(f"rate:{token.pk}", now + period, period) or now
    counter = f"rate:{token.pk}:{window_end}"
    cache.add(counter, 0, period + 60)
    if cache.incr(counter) > allowed:
        seconds = max(1, math.ceil(window_end - now))
        raise RateLimited(
            f"This token is limited to {settings.PORTAL_RATE_LIMIT} requests. Try again in {seconds} s, "
            "and use `wait` instead of polling.",
            retry_after=seconds,
        )
