import asyncio
import os
import shlex
import signal
from collections.abc import Awaitable, Callable, Sequence
from itertools import compress
from pathlib import Path

import click

from portal.client import identity, output
from portal.client.errors import Refused
from portal.client.http import Client
from portal.client.profiles import Profile
from portal.client.runner import git_options, programs
from portal.client.runner.agents import Driver, Limits
from portal.client.runner.roles import Runner, ServedRole
from portal.client.runner.scripts import Script

_SECONDS = click.FloatRange(0, 7 * 24 * 3600)
_SOME_SECONDS = click.FloatRange(0, 7 * 24 * 3600, min_open=True)


@click.command(context_settings={"show_default": True})
@click.option("--role", "names", metavar="NAME", multiple=True, help="Only this role. Repeat it for more.")
@click.option("--acp", metavar="COMMAND", help="Any program that speaks the Agent Client Protocol.")
@click.option("--exec", "script", metavar="COMMAND", help="Any script. It gets the prompt on standard input.")
@click.option("--once", is_flag=True, help="Do what waits now, then exit.")
@click.option("--parallel", type=click.IntRange(1, 1000), default=4, help="The most agents at a time.")
@click.option("--patience", type=_SECONDS, default=600, help="Seconds that a live agent waits for a permission.")
@click.option("--startup", type=_SOME_SECONDS, default=60, help="Seconds that a program may take to start.")
@click.option("--silence", type=_SOME_SECONDS, default=1200, help="Seconds that an agent may be silent.")
@click.option("--worktrees", is_flag=True, help="Give each task a git branch and a worktree of its own.")
@click.option("--base", metavar="BRANCH", help="The branch that tasks start from.  [default: the current one]")
@click.option("--setup", metavar="COMMAND", help="Run this once in each new worktree.")
@click.option("--merge", is_flag=True, help="Land each accepted change on the base.")
@click.option("--check", metavar="COMMAND", help="Land a change only if this passes on the merged result.")
@click.option("--check-seconds", type=_SOME_SECONDS, default=1800, help="Seconds after which the check has failed.")
def run(
    names: tuple[str, ...],
    acp: str | None,
    script: str | None,
    once: bool,
    parallel: int,
    patience: float,
    startup: float,
    silence: float,
    worktrees: bool,
    base: str | None,
    setup: str | None,
    merge: bool,
    check: str | None,
    check_seconds: float,
) -> None:
    """Start this folder's agents whenever they have work. Ctrl-C stops them and gives their work back."""
    if acp is not None and script is not None:
        raise click.UsageError("Give --acp or --exec, not both.")
    if not worktrees and (merge or base is not None or setup is not None):
        raise click.UsageError("--base, --setup and --merge need --worktrees.")
    if check is not None and not merge:
        raise click.UsageError("--check needs --merge.")
    folder, git = Path.cwd().resolve(), None
    try:
        if worktrees:
            setting_up, checking = (() if command is None else _words(command) for command in (setup, check))
            git = git_options.for_folder(
                folder, base=base, setup=setting_up, merge=merge, check=checking, check_seconds=check_seconds
            )
        given = programs.acp_driver(_words(acp)) if acp is not None else None
        given = Script(_words(script)) if script is not None else given
        team = [(profile, given or _usual_driver(profile, client)) for profile, client in _roles(names)]
        if once:
            for profile, _driver in team:
                Client(profile).get("me")  # Only a runner that stays waits for a portal that is down.
    except Refused as refusal:
        raise click.ClickException(output.one_line(refusal.detail)) from None
    runner = Runner(
        folder=folder,
        git=git,
        limits=Limits(startup=startup, silence=silence, patience=patience),
        once=once,
        places=asyncio.Semaphore(parallel),
        places_are_short=len(team) > parallel,
    )
    if not once:
        serving = ", ".join(f"{profile.address} ({driver.name})" for profile, driver in team)
        output.say(f"Waiting for work for {serving}. Ctrl-C stops it.")
    if not asyncio.run(_serve(runner, team)):
        raise click.exceptions.Exit(1)


async def _serve(runner: Runner, team: Sequence[tuple[Profile, Driver]]) -> bool:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # Under nohup it goes on.
            asyncio.get_running_loop().add_signal_handler(number, runner.interrupted.set)
    roles = [ServedRole(runner, profile, driver) for profile, driver in team]
    serving, landing, upkeep = ServedRole.serve, ServedRole.land_what_waits, ServedRole.look_after_worktrees
    # Landing first readies the tasks that depend on it, whichever role they are for.
    stages: Sequence[Callable[[ServedRole], Awaitable[bool]]] = (upkeep, landing, serving, landing, upkeep)
    for stage in stages if runner.once else (serving,):
        served = await asyncio.gather(*map(stage, roles))
        roles = list(compress(roles, served))
    return len(roles) == len(team)


def _words(command: str) -> list[str]:
    """Split as a shell would, but run without one."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise click.UsageError(f"Cannot read the command: {error}.") from None
    if not words:
        raise click.UsageError("The command is empty.")
    programs.require_program(words[0], "Give its path. For pipes or variables, use `sh -c '…'`.")
    return words


def _usual_driver(profile: Profile, client: str | None) -> Driver:
    if client is None:
        raise Refused("no_program", f"{profile.address} is not connected in this folder. Give --acp or --exec.")
    return programs.driver_for(client)


def _roles(names: Sequence[str]) -> list[tuple[Profile, str | None]]:
    """Each role to serve, with the client that it was connected with."""
    if not names and (wanted := os.environ.get("PORTAL_ROLE", "").strip()):
        names = [wanted]
    everyone = identity.every_role(Path.cwd())
    chosen = [identity.by_name([profile for profile, _client in everyone], name) for name in names]
    return [(profile, client) for profile, client in everyone if not names or profile in chosen]
