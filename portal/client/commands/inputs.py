"""Options that several commands have, and how a body and an attachment reach the API."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import click

from portal import limits
from portal.client.errors import Refused
from portal.client.http import Client
from portal.client.rest import Json
from portal.refs import Kind, split

attempt = click.option("--attempt", type=int, help="The attempt that your claim gave.")
revision = click.option(
    "--revision", type=int, help="The revision that you read. If it is not the latest, nothing changes."
)
lease = click.option("--lease", "--lease-seconds", "lease_seconds", type=int, help="Seconds until the claim lapses.")
attach = click.option("--attach", "attachments", multiple=True, metavar="FILE", help="A path, or a ref such as f:5.")
cites = click.option("--cite", "--cites", "cites", multiple=True, metavar="REF", help="An approved confirmation.")
limit = click.option("--limit", type=click.IntRange(1, 10**6), default=50, show_default=True, help="The most to list.")
words = click.option("-q", "--query", "q", metavar="WORDS", help="Only those with these words.")
body_file = click.option(
    "-f",
    "--file",
    "--body-file",
    "source",
    type=click.File("rb"),
    help="Read the text from a file; - is standard input.",
)
wait = click.option(
    "--wait",
    type=click.FloatRange(min=0),
    is_flag=False,
    flag_value=float("inf"),
    default=0,
    metavar="[SECONDS]",
    help="Wait for up to this long; with no number, for as long as it takes.",
)


def text(written: str | None, source: IO[bytes] | None, *, required: bool = True) -> str | None:
    """From the argument or the file. Standard input is read for `-`, and when a required text has no other source."""
    if written is not None and source:
        raise click.UsageError("Give the text as an argument or with --file, not both.")
    if written == "-" or (required and written is None and not source and not sys.stdin.isatty()):
        source = sys.stdin.buffer
    if source is None:
        if written is None and required:
            raise click.UsageError("Give the text as an argument, with --file, or on standard input.")
        return written
    content = source.read(limits.REQUEST_BYTES + 1)
    if len(content) > limits.REQUEST_BYTES:
        raise Refused("too_large", f"A text may have {limits.BODY_CHARS:,} characters. Send this with --attach.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refused("invalid", f"The text is not UTF-8 (byte {error.start}). Save it as UTF-8.") from None


def request_fields(client: Client, options: Json) -> Json:
    """A command's options as REST fields: those not given are left out, and attached paths are uploaded."""
    fields = {name: value for name, value in options.items() if value is not None and value != ()}
    if "attachments" in fields:
        fields["attachments"] = _uploaded(client, fields["attachments"])
    return fields


def upload(client: Client, path: Path, name: str | None = None) -> Json:
    try:
        with path.open("rb") as content:
            return client.upload(name or path.name, content)
    except OSError as error:
        raise Refused("invalid", f"Cannot read {path}: {error.strerror}.") from None


def _uploaded(client: Client, names: Sequence[str]) -> list[str]:
    return [name if split(name)[0] is Kind.FILE else upload(client, Path(name))["ref"] for name in names]
