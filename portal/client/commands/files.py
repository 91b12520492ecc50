import shutil
import sys
import tempfile
from pathlib import Path

import click

from portal.client import output
from portal.client.commands import inputs
from portal.client.errors import Refused
from portal.client.filenames import safe_name
from portal.client.http import Client
from portal.client.rest import path_of
from portal.refs import Kind


@click.group(cls=output.Group)
def files() -> None:
    """Upload and download attachments."""


@files.command()
@click.argument("path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--name", help="Another name for it.")
def put(path: Path, name: str | None) -> None:
    """Upload a file, and show the ref to attach it by."""
    output.show(inputs.upload(Client.find(), path, name))


@files.command()
@click.argument("ref")
@click.argument("path", required=False, type=click.Path(allow_dash=True, path_type=Path))
def get(ref: str, path: Path | None) -> None:
    """Save a file at PATH; - is standard output. In a folder, as by default, it replaces nothing."""
    with tempfile.TemporaryFile() as content:
        reply = Client.find().download(path_of(Kind.FILE, ref), content)
        size = content.tell()
        content.seek(0)
        if path == Path("-"):
            if sys.stdout.isatty():
                output.say(content.read().decode(errors="replace"))
            else:
                shutil.copyfileobj(content, sys.stdout.buffer)
            return
        path, mode = path or Path(), "wb"
        if path.is_dir():
            path, mode = path / safe_name(reply.filename), "xb"
        try:
            with path.open(mode) as saved:
                shutil.copyfileobj(content, saved)
        except OSError as error:
            raise Refused("not_saved", f"Cannot write {path}: {error.strerror}. Give another PATH.") from None
    output.show({"path": str(path), "size": size})
