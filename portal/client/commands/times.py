"""Times on the command line, and a project's time zone."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import click

from portal.client import output
from portal.client.http import Client
from portal.client.rest import Request


def option(name: str, meaning: str, day: str) -> Callable[[Any], Any]:
    def noted(ctx: click.Context, parameter: click.Parameter, written: str | None) -> str | None:
        say_locally(name, written)
        return written

    text = f"{meaning} In ISO 8601, and UTC if it has no offset. A date alone is that day's {day} in the project."
    return click.option(name, metavar="TIME", callback=noted, help=text)


def say_locally(name: str, written: object) -> None:
    """A time with no offset is UTC, which is seldom what its writer's clock shows."""
    if isinstance(written, str) and re.search(r"\d[T ]\d", written):
        with suppress(ValueError, OverflowError):  # The portal names what is wrong with it.
            moment = datetime.fromisoformat(written)
            if moment.tzinfo is None:
                local = f"{moment.replace(tzinfo=UTC).astimezone():%Y-%m-%d %H:%M %Z}"
                click.echo(f"{name} has no offset, so it is {moment:%H:%M} UTC: {local} here.", err=True)


@click.command(cls=output.Command)
@click.argument("project")
@click.argument("zone", required=False)
def timezone(project: str, zone: str | None) -> None:
    """Show a project's time zone. A person can set it to ZONE, such as Europe/Berlin."""
    client, path = Client.find(), f"projects/{project}"
    found = client.get(path) if zone is None else client.send(Request.of("PATCH", path, {"timezone": zone})).json()
    output.show({"project": found["address"], "timezone": found["timezone"]})
