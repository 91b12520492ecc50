"""Who you are, whom you can reach, and where your work stands."""

import click

from portal.client import output
from portal.client.http import Client


@click.command(cls=output.Command)
def whoami() -> None:
    """Show whose token this is, and how many letters wait."""
    output.show(Client.find().get("me"))
