"""Sees one run through: the agent works while the runner renews the lease and listens for a stop."""

import asyncio
import os
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from portal import limits as api_limits
from portal.client.errors import Refused
from portal.client.rest import Json
from portal.client.runner.agents import AgentFailed, Driver, Job, Limits, Outcome
from portal.client.runner.link import Link
from portal.client.runner.transcript import Transcript, cut

# How long a runner that was told to stop tries to tell the portal. After that the lease brings the work back.
_LAST_WORD_SECONDS = 5
# A transcript that the portal cannot take must not keep its run open.
TRANSCRIPT_SECONDS = 30


class _Over(Exception):
    """The portal has ended the run, or no longer takes the runner's token."""


class LiveRun:
    def __init__(self, link: Link, started: Json, *, folder: Path, limits: Limits) -> None:
        self._link = link
        self._started = started
        self._path = f"runs/{started['run']['id']}"
        self.error = ""
        environment = _environment(link.profile.url, started)
        self.job = Job(
            run_id=started["run"]["id"],
            prompt=started["prompt"],
            session=started["session"],
            folder=folder,
            environment=environment,
            limits=limits,
            link=link,
            transcript=Transcript(link, started["run"]["id"], environment),
            reminder=self._reminder,
        )

    async def see_through(self, driver: Driver, interrupted: asyncio.Event) -> Json:
        """The run as it ended. The agent is gone before the portal hears that, so that the next cannot meet it."""
        renewing = asyncio.create_task(self._keep_renewing())
        try:
            outcome = await self._work(driver, interrupted)
            reporting = asyncio.create_task(self._report(outcome))
            await first_of(reporting, asyncio.create_task(_after(interrupted, _LAST_WORD_SECONDS)))
        finally:
            renewing.cancel()
        with suppress(Refused, asyncio.CancelledError):
            return reporting.result()
        return {**self._started["run"], "status": "stopped", "outcome": None}

    async def _work(self, driver: Driver, interrupted: asyncio.Event) -> Outcome:
        working = asyncio.create_task(driver.work(self.job))
        watchers = [interrupted.wait(), self._await_stop(), self._keep_time(), self._send_transcript()]
        ended = await first_of(working, *map(asyncio.create_task, watchers))
        try:
            ended.result()
        except AgentFailed as failure:
            self.error = self.job.transcript.masked(str(failure))
            self.job.transcript.add("note", self.error)
            return failure.outcome
        except (_Over, Refused):
            return "interrupted"
        except OSError as error:
            self.error = f"The runner could not start the agent: {error}."
            return "not_started"
        except Exception as error:  # One program's oddity must not end the other roles' night.
            self.error = self.job.transcript.masked(f"The runner failed while it drove the agent: {error!r}.")
            self.job.transcript.add("note", traceback.format_exc())
            return "failed"
        return "clean" if ended is working else "interrupted"

    async def _report(self, outcome: Outcome) -> Json:
        await self._send_the_rest()
        ending = {"outcome": outcome, "error": cut(self.error), **self.job.usage.reported()}
        ended = await self._link.post(f"{self._path}/end", **ending)
        await self._send_the_rest()  # If the portal was away, it is back now.
        return ended

    async def _send_the_rest(self) -> None:
        with suppress(Refused, TimeoutError):
            await asyncio.wait_for(self.job.transcript.send_all(), TRANSCRIPT_SECONDS)

    async def _await_stop(self) -> NoReturn:
        """An outage is not a stop: only the portal's own word ends the agent."""
        while (await self._link.get(self._path, wait=api_limits.WAIT_SECONDS))["status"] == "running":
            pass
        raise _Over

    async def _keep_renewing(self) -> None:
        with suppress(Refused):  # `_await_stop` hears the same.
            while True:
                await asyncio.sleep(self._started["lease_seconds"] / 6)
                await self._link.post(f"{self._path}/heartbeat", **self.job.usage.reported())

    async def _keep_time(self) -> NoReturn:
        clock, silence, minutes = self.job.clock, self.job.limits.silence, self._started.get("max_run_minutes")
        while True:
            await asyncio.sleep(min(silence, 1))
            if clock.silent > silence:
                raise AgentFailed(f"The agent was silent for {silence:g} s. If that is usual, raise --silence.")
            if minutes and clock.worked > minutes * 60:
                raise AgentFailed(f"The run took longer than the {minutes} minutes that `max_run_minutes` allows.")

    async def _send_transcript(self) -> None:
        with suppress(Refused):  # The work goes on without it.
            await self.job.transcript.keep_sending()
        await asyncio.Event().wait()

    async def _reminder(self) -> str | None:
        with self.job.clock.stopped():
            answer = await self._link.post(f"{self._path}/heartbeat", turn_ended=True, **self.job.usage.reported())
        return answer["reminder"] or None


async def first_of(*tasks: asyncio.Task) -> asyncio.Task:
    """The first to end, once the others have been cancelled and have cleaned up."""
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    return next(task for task in tasks if task in done)


async def _after(event: asyncio.Event, seconds: float) -> None:
    await event.wait()
    await asyncio.sleep(seconds)


def _environment(url: str, started: Json) -> dict[str, str]:
    """No other token of the portal's, and none of its settings: they may hold a database's password."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PORTAL_")}
    run = started["run"]
    task = {"PORTAL_TASK": str(run["task"])} if run["task"] else {}
    return inherited | {"PORTAL_URL": url, "PORTAL_TOKEN": started["token"], "PORTAL_RUN": run["ref"]} | task
