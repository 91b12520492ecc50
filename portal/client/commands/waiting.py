"""Waits that last longer than the API's 50 seconds, and than an outage of the portal."""

import math
import os
import time
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import chain, repeat
from typing import Any, TypeVar

import click

from portal import limits
from portal.client import output
from portal.client.errors import Refused
from portal.client.http import BUSY, PAUSES, Client, Outage
from portal.client.rest import Json, Reply, Request

T = TypeVar("T")

_RATE_LIMITED = 429


class Wait:
    """All the requests of one command that waits for `seconds`, which may be none or infinite."""

    def __init__(self, seconds: float) -> None:
        if math.isnan(seconds):
            raise click.UsageError("Give the time to wait as a number of seconds.")
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        found = Client.find()
        # The client's own retries would start the wait again, and so run past the deadline.
        self.client = Client(found.profile, pauses=()) if seconds else found

    @property
    def left(self) -> float:
        return max(0, self._deadline - time.monotonic())

    def get(self, path: str, answered: Callable[[Json], Any], **query: Any) -> Json:
        """The first answer that will do, or the last one."""
        while True:
            answer = self.outlast(lambda: self.client.get(path, wait=self._turn(), **query))
            if answered(answer) or not self.left:
                return answer

    def post(self, path: str, **fields: Any) -> Json:
        """It happens once, however often it is tried."""
        return self._post(path, lambda: fields).json()

    def claim(self, path: str, **fields: Any) -> Json:
        while True:
            reply = self._post(path, lambda: {**fields, "wait": self._turn()})
            answer = reply.json()
            if reply.replayed and any(map(_lapsed, answer["results"])):
                continue  # The outage outlasted the lease, so that work is on offer again.
            if answer["results"] or not self.left:
                return answer

    def outlast(self, attempt: Callable[[], T]) -> T:
        """Try until the portal answers or the time is up."""
        pauses = chain(PAUSES, repeat(PAUSES[-1]))
        failures, in_doubt = 0, None
        while True:
            try:
                return attempt()
            except Refused as refusal:
                if not (self._seconds and (isinstance(refusal, Outage) or refusal.status in (*BUSY, _RATE_LIMITED))):
                    raise
                failures += 1
                if isinstance(refusal, Outage) and refusal.sent:
                    in_doubt = refusal
                # What may have been claimed is worth as many tries as any command makes, even past the deadline.
                overtime = in_doubt is not None and failures <= len(PAUSES)
                if not (self.left or overtime):
                    raise in_doubt or refusal from None
                if failures == 1 and math.isinf(self._seconds):
                    cause = refusal.fact if isinstance(refusal, Outage) else refusal.detail
                    click.echo(output.one_line(f"{cause} Still waiting, and trying again."), err=True)
                time.sleep(min(next(pauses), self.left or math.inf))

    def _turn(self) -> float:
        return min(self.left, limits.WAIT_SECONDS)

    def _post(self, path: str, fields: Callable[[], Json]) -> Reply:
        """Every try has the same key, so one whose answer was lost is given that answer again."""
        key = os.urandom(16).hex()

        def attempt() -> Reply:
            request = Request.of("POST", path, fields())
            request.headers["Idempotency-Key"] = key
            return self.client.send(request).checked()

        return self.outlast(attempt)


def _lapsed(claimed: Json) -> bool:
    return datetime.fromisoformat(claimed["lease_expires_at"]) <= datetime.now(UTC)
