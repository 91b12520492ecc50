"""A tool's wait. It rides out an outage, and a wait for one kind of work ends when another kind comes."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from portal import limits
from portal.client.errors import Refused
from portal.client.http import BUSY, Outage
from portal.client.mcp.api import Api
from portal.client.rest import Json, Request

_PAUSE_SECONDS = 0.5
_NEXT_STEPS = {"letters": "claim_letters", "tasks": "claim_task", "reviews": "update_task to accept or return"}
_CLAIMS = {"letters": "inbox/claim", "tasks": "tasks/claim"}
_MOST_KNOWN = limits.KNOWN_REFS // 2
_MOST_CALLERS = 256
# By caller, the work that has already ended a wait. An agent may leave it alone and wait for something else.
_told: OrderedDict[int, dict[str, set[str]]] = OrderedDict()


class Wait:
    """The time that one tool call has, and the requests that it makes in that time."""

    def __init__(self, api: Api, seconds: float) -> None:
        if seconds < 0:
            raise Refused("invalid", "wait: This must be 0 or more.")
        self._api = api
        self._ends = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(0, round(self._ends - time.monotonic(), 2))

    async def ask(self, method: str, path: str, /, *, held: bool, **fields: Any) -> Json:
        """With `held`, the portal may keep its answer back for all the time that is left."""
        # One key for all tries, so that a claim whose answer was lost is still shown.
        key = self._api.retry_key()
        while True:
            self._api.require_caller()
            request = Request.of(method, path, fields | {"wait": self.left if held else None})
            request.headers |= key
            try:
                return (await self._api.send(request)).json()
            except Refused as refusal:
                outage = isinstance(refusal, Outage) or refusal.status in BUSY
                if not (outage and await self.goes_on()):
                    raise

    async def until(self, settled: Callable[[Json], object], method: str, path: str, /, **fields: Any) -> Json:
        while True:
            answer = await self.ask(method, path, held=True, **fields)
            if settled(answer) or not await self.goes_on():
                return answer

    async def goes_on(self) -> bool:
        """Whether to ask again, after a pause. A portal that is stopping answers early, and may soon be back."""
        if not (self._api.outlives_portal and self.left):
            return False
        await asyncio.sleep(min(_PAUSE_SECONDS, self.left))
        return True

    async def claim(self, kind: str, /, **fields: Any) -> Json:
        return await self.until(lambda claim: claim["results"], "POST", _CLAIMS[kind], **fields)


async def claim_unless_other_work(api: Api, kind: str, seconds: float, /, **fields: Any) -> Json:
    """Waits on `GET /me/work`, which takes nothing, so that ending the wait can never lose a claim."""
    wait = Wait(api, seconds)
    claim = await wait.ask("POST", _CLAIMS[kind], held=False, **fields)
    passed_over: set[str] = set()
    while not claim["results"] and wait.left:
        told = _told_to(api)
        known = passed_over.union(*(refs for other, refs in told.items() if other != kind))
        if len(known) > _MOST_KNOWN:
            told.clear()
            return await wait.claim(kind, **fields)
        work = await wait.ask("GET", "me/work", held=True, known=",".join(known) or None)
        was_paused = bool(claim.get("paused"))
        claim = await wait.ask("POST", _CLAIMS[kind], held=False, **fields)
        if claim["results"] or (claim.get("paused") and not was_paused):
            break
        others = {other: work[other] for other in _NEXT_STEPS if other != kind}
        if not work["paused"]:
            told.update({other: set(refs) for other, refs in others.items()})
        if any(set(refs) - known for refs in others.values()):
            return claim | _other_work({other: refs for other, refs in others.items() if refs})
        if set(work[kind]) - known:
            if "type" in fields:
                passed_over = set(work[kind])
            else:
                await asyncio.sleep(0.05)  # Another claim has it, and may not have committed yet.
        elif work["paused"] == was_paused and not await wait.goes_on():
            break
    return claim


def _told_to(api: Api) -> dict[str, set[str]]:
    told = _told.setdefault(api.caller, {})
    _told.move_to_end(api.caller)
    if len(_told) > _MOST_CALLERS:
        _told.popitem(last=False)
    return told


def _other_work(waiting: dict[str, list[str]]) -> Json:
    steps = "; ".join(f"{kind} ({_NEXT_STEPS[kind]})" for kind in waiting)
    return {
        "other_work": {kind: refs[: limits.WORK_LISTED] for kind, refs in waiting.items()},
        "note": f"Nothing was claimed. The wait ended early because other work waits for you: {steps}.",
    }
