"""`make demo`: a throwaway portal and a real runner, whose scripted agents start when you decide."""

import shlex
import signal
import sys
from contextlib import suppress

import click

from devtools.demo import night
from devtools.demo.agent import HOTFIX
from devtools.demo.scenes import play_all
from devtools.demo.stage import Stage
from devtools.servers.portal import Portal
from devtools.servers.runner import running

AGENT = shlex.join([sys.executable, "-m", "devtools.demo.agent"])


def main() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    click.echo("Starting a throwaway portal, and letting its agents work through the night…")
    with suppress(KeyboardInterrupt), Portal() as portal:
        stage = Stage(portal)
        night.play(stage)
        play_all(stage)
        stage["payments/lead"].post("tasks", title=HOTFIX, assignee="backend", priority=0)
        # With little patience, the agent that asks to push has exited by the time that you allow it.
        with running(portal, list(stage.agents), "--acp", AGENT, "--patience", "2", quiet=False):
            click.echo(
                f"\nGood morning. Open {portal.url} and sign in as admin, password {portal.password}\n"
                "Approve something under “Needs you”, then open “Team” to watch its agent start.\n"
                "Ctrl-C stops the demo and deletes its data. Below is what `portal run` prints.\n"
            )
            portal.process.wait()


if __name__ == "__main__":
    main()
