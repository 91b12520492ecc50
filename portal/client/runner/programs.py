"""The driver for each program that `portal connect` knows."""

import shutil
from collections.abc import Sequence

from portal.client.errors import Refused
from portal.client.runner.agents import Driver


def driver_for(client: str) -> Driver:
    """Refuses, with the line that installs it, a program that is missing."""
    raise NotImplementedError


def acp_driver(command: Sequence[str]) -> Driver:
    raise NotImplementedError


def require_program(name: str, advice: str) -> None:
    if not shutil.which(name):
        raise Refused("no_program", f"There is no program {name}. {advice}")
