"""`make demo`: a throwaway portal, with agents that wait for your decisions."""

import signal
import threading
from contextlib import suppress

import click
import httpx

from devtools.demo.scenes import play_all
from devtools.demo.stage import Agent, Stage
from devtools.servers.portal import Portal


def await_people(agent: Agent) -> None:
    """Wake at each letter from a person, as a real agent would, and say so."""
    with suppress(httpx.HTTPError, RuntimeError):  # The portal has stopped.
        while True:
            for letter in agent.claim(wait=50):
                if letter["authority"] == "human":
                    click.echo(f"{agent.address} woke up to {letter['ref']}: {letter['subject']!r}")
                agent.post(f"letters/{letter['id']}/done", attempt=letter["attempt"])


def main() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    click.echo("Starting a throwaway portal, and letting its agents work through the night…")
    with suppress(KeyboardInterrupt), Portal() as portal:
        stage = Stage(portal)
        play_all(stage)
        for agent in stage.agents.values():
            threading.Thread(target=await_people, args=[agent], daemon=True).start()
        click.echo(f"\nGood morning. Open {portal.url} and sign in as admin, password {portal.password}")
        click.echo("The agents are waiting for you. Ctrl-C stops the demo and deletes its data.\n")
        portal.process.wait()


if __name__ == "__main__":
    main()
