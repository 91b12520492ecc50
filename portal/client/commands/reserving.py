import os
from pathlib import Path
from typing import Any

import click

from portal.client import output
from portal.client.errors import Refused
from portal.client.http import Client
from portal.client.reservations.places import name_of
from portal.client.rest import Json, path_of
from portal.refs import Kind


@click.command(cls=output.Command)
@click.argument("paths", nargs=-1)
@click.option("--reason", help="For those whom it stops.")
@click.option("--task", metavar="REF", help="The reservation ends with this task, or with your claim on it.")
@click.option("--lease", "--lease-seconds", "lease_seconds", type=int, help="Seconds until it lapses: 3600 by default.")
@click.option("--release", metavar="REF", help="Give up a reservation, such as rs:4.")
@click.option("--project", help="For people: list only this project's.")
def reserve(paths: tuple[str, ...], release: str | None, project: str | None, **fields: Any) -> None:
    """Keep other roles off these files and folders, or with none list what is held.

    As in git, a path is read from the current folder.
    """
    reserves = bool(paths) or any(value is not None for value in fields.values())
    if reserves + bool(release) + bool(project) > 1:
        raise click.UsageError("Give paths to reserve, or --release, or --project.")
    client = Client.find()
    if release:
        ended = client.post(path_of(Kind.RESERVATION, release, "release"))
        output.show(ended, lambda _: output.say(f"{ended['ref']} is released."))
    elif reserves:
        output.show(client.post("reservations", paths=[_from_the_root(path) for path in paths], **fields), _made)
    else:
        columns = ("ref", "holder", "paths", "task", "lease_expires_at", "reason")
        output.show_rows(client.each("reservations", project=project), *columns, empty="Nothing is reserved.")


def _from_the_root(written: str) -> str:
    if not written.strip():
        return written  # The portal refuses it. Here it would name the whole folder.
    if name := name_of(Path(os.path.normpath(Path.cwd() / written)), Path.cwd()):
        return name
    raise Refused("invalid", f"{written!r} is outside this repository.")


def _made(record: Json) -> None:
    output.fields(record, ("ref", "paths", "lease_expires_at"))
