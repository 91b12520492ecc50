"""The driver for each program that `portal connect` knows, and for `--acp`."""

import asyncio
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

from portal.client.errors import Refused
from portal.client.runner.acp.known import KNOWN, Program
from portal.client.runner.agents import Driver, Job


@dataclass(frozen=True)
class AcpDriver:
    name: str
    command: Sequence[str]
    # None for `--acp`, where the program's answer to `initialize` says which it is.
    program: Program | None = None

    async def work(self, job: Job) -> None:
        # The SDK takes 30 MB, which an idle runner does without, and a second, for which other runs must not wait.
        module = await asyncio.to_thread(import_module, "portal.client.runner.acp.conversation")
        await module.converse(job, job.located(self.command), self.program)


def driver_for(client: str) -> Driver:
    """Refuses, with the line that installs it, a program that is missing."""
    if not (program := KNOWN.get(client)):
        detail = f"The runner cannot start {client}. Give --acp or --exec, or name the other roles with --role."
        raise Refused("no_program", detail)
    require_program(program.command[0], f"To install it: npm install -g {program.package}")
    return AcpDriver(client, program.command, program)


def acp_driver(command: Sequence[str]) -> Driver:
    return AcpDriver("acp", command)


def require_program(name: str, advice: str) -> None:
    if not shutil.which(name):
        raise Refused("no_program", f"There is no program {name}. {advice}")
