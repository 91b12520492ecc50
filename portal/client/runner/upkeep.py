"""Looks after a role's worktrees: reports a change that its agent did not, and removes those that have served."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import NoReturn

from portal import limits
from portal.client.errors import Refused
from portal.client.git import removing, reporting, worktrees
from portal.client.git.repository import GitError, Locked, Repository
from portal.client.git.worktrees import Worktree
from portal.client.http import Client
from portal.client.rest import Json
from portal.client.runner.link import Link
from portal.client.runner.runs import first_of
from portal.client.runner.threads import in_thread
from portal.client.runner.transcript import cut

_PAUSE_SECONDS = 3
_REST_SECONDS = 60
_CONFLICT = 409
_NOT_REPORTED = "The runner cannot hand in the change of attempt {attempt}. {cause} Return the task to have that done."


class Upkeep:
    def __init__(self, repository: Repository, link: Link, say: Callable[[str], None]) -> None:
        self._repository = repository
        self._link = link
        self._say = say
        self._said: set[str] = set()
        # Those that stay, or are not this portal's. They are looked at again when the runner next starts.
        self._passed_over: set[str] = set()
        # By task and attempt, when to try again a report that failed.
        self._not_before: dict[tuple[int, int], float] = {}
        self._one_at_a_time = asyncio.Lock()
        self._has_run = asyncio.Event()

    async def keep_up(self) -> NoReturn:
        """First at every role's, since some may have no runner any more. Then at its own, when the portal says so."""
        await self.look(lambda _worktree: True)
        while True:
            self._has_run.clear()
            looking = asyncio.create_task(self._look_when_due())
            (await first_of(looking, asyncio.create_task(self._has_run.wait()))).result()

    async def after_a_run(self, task: int) -> None:
        """The task may have been out of this role's sight before."""
        self._passed_over -= {one.key for one in worktrees.every(self._repository) if one.task == task}
        await self.look(lambda worktree: worktree.task == task)
        self._has_run.set()

    async def _look_when_due(self) -> None:
        own = [one.task for one in self._watched() if one.role == self._link.profile.address]
        if not own:
            await self._has_run.wait()
            return
        watching = ",".join(map(str, own[: limits.WATCHED_TASKS]))
        try:
            answer = await self._link.get("me/changes", watching=watching, wait=limits.WAIT_SECONDS)
        except Refused as refusal:
            self._say_once(f"cannot look after its worktrees. {refusal.detail}")
            await asyncio.sleep(_REST_SECONDS)
            return
        due = {*answer["ended"], *(owed["id"] for owed in answer["to_report"])}
        await self.look(lambda worktree: worktree.task in due)
        if any(one.task in due for one in self._watched()):  # Its run is not over, or something failed.
            await asyncio.sleep(_PAUSE_SECONDS)

    async def look(self, wanted: Callable[[Worktree], bool]) -> None:
        for worktree in filter(wanted, self._watched()):
            await self._try(worktree.key)

    def _watched(self) -> list[Worktree]:
        return [one for one in worktrees.every(self._repository) if one.key not in self._passed_over]

    async def _try(self, key: str) -> None:
        async with self._one_at_a_time:
            try:
                if key not in self._passed_over and (worktree := worktrees.find(self._repository, key)):
                    await self._look_at(worktree)
            except Locked:
                pass  # Its run is not over.
            except (Refused, OSError) as error:
                self._say_once(f"cannot look after a worktree. {error}")

    async def _look_at(self, worktree: Worktree) -> None:
        try:
            task = await self._link.get(f"tasks/{worktree.task}")
        except Refused as refusal:
            if refusal.status not in (403, 404):
                raise
            task = None
        # Of another project's task there is only a card.
        if task is None or "created_at" not in task or worktrees.key_of(task) != worktree.key:
            self._passed_over.add(worktree.key)
        elif task["status"] in ("closed", "cancelled"):
            await in_thread(self._remove, worktree, task)
        elif task.get("change_pending") and monotonic() >= self._not_before.get((task["id"], task["attempt"]), 0):
            for owed in (await self._link.get("me/changes"))["to_report"]:
                if owed["id"] == task["id"]:
                    await self._report(worktree, task | {"attempt": owed["attempt"]})

    async def _report(self, worktree: Worktree, task: Json) -> None:
        def gather() -> Json:
            with worktree.in_use():
                change = reporting.of_worktree(worktree, task)
            return change.uploaded(Client(self._link.profile), task)

        path, attempt = f"tasks/{task['id']}", task["attempt"]
        try:
            await self._link.post(f"{path}/change", attempt=attempt, change=await in_thread(gather))
        except Locked:
            raise
        except (Refused, OSError) as error:
            if isinstance(error, Refused) and error.status == _CONFLICT:  # The task has moved on.
                raise
            self._not_before[task["id"], attempt] = monotonic() + _REST_SECONDS
            text = _NOT_REPORTED.format(attempt=attempt, cause=cut(str(error), 2000))
            self._say_once(f"cannot hand in the change of {task['ref']}. {error}")
            # The note is for the next attempt's agent, and the wait for a person.
            if text not in [note["text"] for note in task["notes"]]:
                await self._link.post(f"{path}/notes", text=text)
            if text != task["landing_waits_for"]:
                await self._link.post(f"{path}/land", attempt=attempt, outcome="waiting", output=text)
        else:
            self._say(f"handed in the change of {task['ref']}")

    def _remove(self, worktree: Worktree, task: Json) -> None:
        with suppress(Locked), worktree.in_use():
            if current := worktrees.find(self._repository, worktree.key):
                try:
                    removing.remove(current, landed=bool(task.get("landed_commit")))
                except (GitError, OSError) as error:
                    self._passed_over.add(worktree.key)
                    self._say(f"keeps {worktree.folder}, though {task['ref']} has ended. {error}")

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._say(text)
