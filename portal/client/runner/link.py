"""The runner's requests to the portal. They outlast an outage, however long."""

import asyncio
from collections.abc import Callable
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from portal.client.errors import Refused
from portal.client.http import BUSY, Outage
from portal.client.mcp.api import Remote
from portal.client.profiles import Profile
from portal.client.rest import Json, Request

_PAUSES = (0.1, 0.3, 0.6, 1.0)
_RATE_LIMITED = 429


class Link:
    """Every route that it calls is safe to repeat. `say` gets one line when an outage begins and one when it ends."""

    def __init__(self, profile: Profile, say: Callable[[str], None]) -> None:
        self.profile = profile
        self._remote = Remote(profile, Path.cwd())
        self._say = say
        self._away = False

    async def get(self, path: str, /, **query: Any) -> Json:
        return await self._until_answered(Request.of("GET", path, query))

    async def post(self, path: str, /, **body: Any) -> Json:
        return await self._until_answered(Request.of("POST", path, body))

    async def _until_answered(self, request: Request) -> Json:
        request.headers["Idempotency-Key"] = ""  # A key would make every heartbeat store a row.
        pauses = chain(_PAUSES, repeat(_PAUSES[-1]))
        while True:
            try:
                answer = (await self._remote.send(request)).json()
            except Refused as refusal:
                if not (isinstance(refusal, Outage) or refusal.status in (*BUSY, _RATE_LIMITED, 500)):
                    raise
                if not self._away:
                    self._say(f"{refusal.fact if isinstance(refusal, Outage) else refusal.detail} Trying again.")
                self._away = True
                await asyncio.sleep(next(pauses))
            else:
                if self._away:
                    self._say("The portal answers again.")
                self._away = False
                return answer
