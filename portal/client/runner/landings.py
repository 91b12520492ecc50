"""`--merge`: lands one role's accepted changes, and tells the portal how each went."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from time import monotonic
from typing import NoReturn

from portal import limits
from portal.client import output
from portal.client.errors import Refused
from portal.client.git.advancing import Advance, InTheWay
from portal.client.git.landing import Landing, NotLanded, Reviewed
from portal.client.git.repository import GitError, Locked
from portal.client.rest import Json
from portal.client.runner.git_options import GitOptions
from portal.client.runner.link import Link
from portal.client.runner.project_commands import require_success
from portal.client.runner.threads import in_thread
from portal.client.runner.transcript import cut, masked, secrets_in

_OUTPUT_CHARS = 6_000
_RETRY_SECONDS = 2
# After a failure of git or the disk, the next try may cost a whole checkout.
_REST_SECONDS = 30
_CONFLICT, _NOT_FOUND = 409, 404


@dataclass
class _Progress:
    """What need not be done again while a change waits."""

    verified: bool = False
    checked: Advance | None = None
    cause: str = ""
    not_before: float = 0


class Lander:
    def __init__(self, link: Link, git: GitOptions, say: Callable[[str], None]) -> None:
        self._link, self._git, self._say = link, git, say
        self._progress: dict[tuple[int, int], _Progress] = {}

    async def keep_landing(self) -> NoReturn:
        """Beside the role's runs, which a refusal here must not cut short: they hear of a revoked token themselves."""
        wait = 0
        while True:
            try:
                await self.land_all(wait=wait)
            except Refused as refusal:
                self._say(f"cannot land. {refusal.detail}")
                await asyncio.sleep(_REST_SECONDS)
            wait = _RETRY_SECONDS if self._progress else limits.WAIT_SECONDS

    async def land_all(self, *, wait: int = 0) -> None:
        """One that waits does not hold up the rest."""
        items = await self._accepted(wait)
        self._progress = {key: self._progress.get(key) or _Progress() for key in items}
        for key, item in items.items():
            progress = self._progress[key]
            if monotonic() >= progress.not_before or not item["waiting"]:
                async with self._turn():
                    await self._settle(item, progress)

    async def _accepted(self, wait: int = 0) -> dict[tuple[int, int], Json]:
        return {_key(item): item for item in (await self._link.get("me/changes", wait=wait))["to_land"]}

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """It polls, since a thread that waited for the lock could not be interrupted."""
        with ExitStack() as stack:
            while True:
                with suppress(Locked):
                    stack.enter_context(self._git.repository.lock("landing", wait=False))
                    break
                await asyncio.sleep(0.2)
            yield

    async def _settle(self, item: Json, progress: _Progress) -> None:
        try:
            landed = await self._land(item, progress)
        except NotLanded as refusal:
            await self._report_refusal(item, progress, refusal.outcome, str(refusal))
        except InTheWay as obstacle:
            await self._report_refusal(item, progress, "waiting", str(obstacle))
        except (GitError, OSError) as error:
            progress.checked, progress.not_before = None, monotonic() + _REST_SECONDS
            await self._report_refusal(item, progress, "waiting", f"Landing failed. {error}")
        else:
            if landed:
                self._say(f"landed {item['ref']} on {self._git.base} as {landed[:12]}")
                await self._report(item, outcome="landed", landed_commit=landed)

    async def _land(self, item: Json, progress: _Progress) -> str | None:
        """The commit on the base. None if the task no longer asks for it."""
        git, change = self._git, item["change"]
        reviewed = Reviewed(**{name: change.get(name) or "" for name in Reviewed.__dataclass_fields__})
        landing = Landing(git.repository, git.base, reviewed)
        if not progress.verified:
            await in_thread(landing.verify)
            progress.verified = True
        while True:
            tip = await in_thread(landing.tip)
            if not progress.checked or progress.checked.old != tip:
                if landed := await in_thread(landing.landed_in, tip):
                    return landed
                if _key(item) not in await self._accepted():  # Its turn may have been long in coming.
                    return None
                progress.checked = await self._merge_and_check(landing, tip, item)
            await in_thread(progress.checked.require_clear_way)
            if _key(item) not in await self._accepted():
                return None
            if await in_thread(progress.checked.make):
                return progress.checked.new

    async def _merge_and_check(self, landing: Landing, tip: str, item: Json) -> Advance:
        git = self._git
        try:
            merged = await in_thread(landing.merge, tip, output.one_line(f"Land {item['ref']}: {item['title']}"))
            for command in filter(None, (git.setup, git.check)):
                await require_success(command, git, landing.folder)
        finally:
            await in_thread(landing.clear)
        return Advance(git.repository, git.base, tip, merged)

    async def _report_refusal(self, item: Json, progress: _Progress, outcome: str, message: str) -> None:
        message = cut(masked(message, secrets_in(os.environ)), _OUTPUT_CHARS)
        if outcome != "waiting":
            self._say(f"could not land {item['ref']}: {outcome.replace('_', ' ')}")
        elif message != progress.cause:
            self._say(f"waits to land {item['ref']}. {message}")
        elif item["waiting"]:
            return
        progress.cause = message
        await self._report(item, outcome=outcome, output=message)

    async def _report(self, item: Json, **fields: str) -> None:
        try:
            await self._link.post(
                f"tasks/{item['id']}/land", attempt=item["attempt"], commit=item["change"]["commit"], **fields
            )
        except Refused as refusal:
            if refusal.status not in (_CONFLICT, _NOT_FOUND):
                raise
            self._say(f"was too late for {item['ref']}. {refusal.detail}")
            await asyncio.sleep(_RETRY_SECONDS)  # In case the portal goes on listing it.


def _key(item: Json) -> tuple[int, int]:
    return item["id"], item["attempt"]
