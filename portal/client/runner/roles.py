"""Serves one role: waits for its work on the portal, and runs it, one run at a time."""

import asyncio
import os
import sys
from collections.abc import Coroutine
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import click

from portal import limits as api_limits
from portal.client import output
from portal.client.errors import Refused
from portal.client.profiles import Profile
from portal.client.rest import Json
from portal.client.runner.agents import Driver, Limits
from portal.client.runner.git_options import GitOptions
from portal.client.runner.landings import Lander
from portal.client.runner.link import Link
from portal.client.runner.runs import LiveRun, first_of
from portal.client.runner.upkeep import Upkeep
from portal.client.runner.workplace import InWorktree


@dataclass(kw_only=True)
class Runner:
    """What all the roles of one `portal run` share."""

    folder: Path
    # None without --worktrees.
    git: GitOptions | None = None
    limits: Limits
    once: bool
    places: asyncio.Semaphore
    # With more roles than places, a role first waits for work and only then for a place.
    places_are_short: bool
    interrupted: asyncio.Event = field(default_factory=asyncio.Event)
    name: str = field(default_factory=lambda: os.urandom(8).hex())


class ServedRole:
    def __init__(self, runner: Runner, profile: Profile, driver: Driver) -> None:
        self._runner = runner
        self._driver = driver
        self._address = profile.address
        self._link = Link(profile, self._say)
        self._asking: Json = {"runner": runner.name, "program": driver.name}
        self._asking |= {"worktrees": True, "merge": runner.git.merge} if runner.git else {}
        self._held_back = ""
        self._lander = Lander(self._link, runner.git, self._say) if runner.git and runner.git.merge else None
        self._upkeep = Upkeep(runner.git.repository, self._link, self._say) if runner.git else None

    async def serve(self) -> bool:
        """Until the runner is interrupted or, with --once, nothing is left. False if the portal refused the role."""
        landing = [self._lander.keep_landing()] if self._lander and not self._runner.once else []
        upkeep = [self._upkeep.keep_up()] if self._upkeep and not self._runner.once else []
        return await self._until_first_ends(self._work(), *landing, *upkeep)

    async def look_after_worktrees(self, task: int | None = None) -> bool:
        """Only this task's, if one is given."""
        if not (upkeep := self._upkeep):
            return True
        looking = upkeep.after_a_run(task) if task else upkeep.look(lambda _worktree: True)
        return await self._until_first_ends(self._runner.interrupted.wait(), looking)

    async def land_what_waits(self) -> bool:
        return not self._lander or await self._until_first_ends(
            self._runner.interrupted.wait(), self._lander.land_all()
        )

    async def _until_first_ends(self, *work: Coroutine[None, None, object]) -> bool:
        try:
            (await first_of(*map(asyncio.create_task, work))).result()
        except Refused as refusal:
            self._say(f"is no longer served. {refusal.detail}")
            return False
        return True

    async def _work(self) -> None:
        while not self._runner.interrupted.is_set() and await self._next():
            pass

    async def _next(self) -> bool:
        """Whether there may be more to do."""
        runner = self._runner
        wait = 0 if runner.once else api_limits.WAIT_SECONDS
        if runner.places_are_short:
            if (await self._ask(look=True, wait=wait)).get("reason") != "due":
                return not runner.once
            wait = 0
        await self._take_a_place()
        try:
            if runner.interrupted.is_set() or not (started := await self._ask(wait=wait)).get("run"):
                return not runner.once
            await self._run(started)
        finally:
            runner.places.release()
        return True

    async def _take_a_place(self) -> None:
        """It keeps asking meanwhile, or the portal would take the role to have lost its runner."""
        if not self._runner.places.locked():
            await self._runner.places.acquire()
            return
        taking = asyncio.create_task(self._runner.places.acquire())
        try:
            while not (await asyncio.wait([taking], timeout=10))[0]:
                await self._ask(look=True)
        finally:
            taking.cancel()

    async def _ask(self, **fields: object) -> Json:
        """Empty if the runner was interrupted first. Hanging up then keeps the portal from starting a run."""
        asking = asyncio.create_task(self._link.post("runs/start", **self._asking, **fields))
        if await first_of(asking, asyncio.create_task(self._runner.interrupted.wait())) is not asking:
            return {}
        answer: Json = asking.result()
        if self._runner.once:
            self._asking.setdefault("waiting_at", answer["asked_at"])
        if (detail := answer.get("detail", "")) and detail != self._held_back:
            self._say(f"does not start. {detail}")
        self._held_back = detail
        return answer

    async def _run(self, started: Json) -> None:
        run = started["run"]
        letters = ", ".join(f"i:{letter}" for letter in run["letters"])
        self._say(f"started {run['ref']} for {'#' + str(run['task']) if run['task'] else letters}")
        live = LiveRun(self._link, started, folder=self._runner.folder, limits=self._runner.limits)
        git = self._runner.git
        driver = InWorktree(self._driver, git, run["task"]) if git else self._driver
        ended = await live.see_through(driver, self._runner.interrupted)
        spent = [f"{ended['tokens']:,} tokens"] if ended["tokens"] is not None else []
        spent += [f"${ended['usd']:.2f}"] if ended["usd"] is not None else []
        cause = [live.error.splitlines()[0]] if live.error else []
        self._say(", ".join([f"ended {run['ref']}: {ended['status']}", *spent, *cause]))
        if run["task"]:
            await self.look_after_worktrees(run["task"])

    def _say(self, text: str) -> None:
        try:
            click.echo(output.one_line(f"{datetime.now().astimezone():%H:%M:%S} {self._address} {text}"))
        except OSError:  # Its reader has gone or its disk is full. The portal has the same record.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
