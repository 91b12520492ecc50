from itertools import islice
from typing import IO, Any

import click

from portal.client import output
from portal.client.commands import inputs, views
from portal.client.commands.waiting import Wait
from portal.client.http import Client
from portal.client.rest import Json, path_of
from portal.refs import Kind, split


@click.command(cls=output.Command)
@click.argument("words", nargs=-1, metavar="TO [BODY]")
@click.option("--to", help="The same as TO.")
@click.option("--cc", multiple=True, metavar="ADDRESS", help="Another recipient. Repeat it for more.")
@click.option("--body", help="The same as BODY.")
@inputs.body_file
@click.option("-s", "--subject")
@click.option("--type", help="A free label, such as question or status.")
@click.option("--in-reply-to", metavar="REF", help="The letter that this follows, when TO is an address.")
@click.option("--settle", is_flag=True, default=None, help="Also finish the letter that you answer.")
@inputs.attempt
@click.option("--task", metavar="REF", help="The task that it is about.")
@inputs.attach
@inputs.cites
def send(words: tuple[str, ...], to: str | None, body: str | None, source: IO[bytes] | None, **options: Any) -> None:
    """Write a letter. TO is an address, or a letter's ref (i:12) to answer it.

    'shop/*', in quotes, is every other role of shop.
    Without BODY or --file, the body is read from standard input.
    """
    rest = list(words)
    to = to or (rest.pop(0) if rest else None)
    body = rest.pop(0) if rest and body is None else body
    if not to or rest:
        raise click.UsageError("Give one address and one body, in quotes: portal send writer 'Hello there'.")
    options |= {"in_reply_to" if split(to)[0] is Kind.LETTER else "to": to, "body": inputs.text(body, source)}
    client = Client.find()
    letter = client.post("letters", **inputs.request_fields(client, options))
    if letter["status"] == "held":
        click.echo(letter["held_reason"], err=True)
    output.show(letter, _sent)


def _sent(letter: Json) -> None:
    copies = f", with copies {', '.join(letter['copies'])}" if letter.get("copies") else ""
    output.say(f"{'Held' if letter['status'] == 'held' else 'Sent'} {letter['ref']} to {letter['to']}{copies}.")


@click.command(cls=output.Command)
@click.option("--box", type=click.Choice(["inbox", "sent", "all"]))
@click.option("--status", help="Such as unread, in_progress or done.")
@click.option("--type")
@click.option("--from", metavar="ADDRESS")
@click.option("--to", metavar="ADDRESS")
@click.option("--thread", metavar="REF")
@click.option("--task", metavar="REF")
@click.option("--since", metavar="TIME", help="In ISO 8601.")
@inputs.words
@inputs.limit
def inbox(limit: int, **filters: Any) -> None:
    """List your letters, newest first. It claims nothing."""
    letters = islice(Client.find().each("letters", **filters), limit)
    parties = ["from", "to"] if filters["box"] in ("sent", "all") else ["from"]
    output.show_rows(letters, "ref", *parties, "authority", "status", "subject", empty="No letters.")


@click.command(cls=output.Command)
@inputs.wait
@click.option("--limit", type=int, help="The most to take.  [default: 10]")
@click.option("--type", help="Take only letters of this type.")
@click.option("--only", multiple=True, metavar="REF", help="Take only this letter. Repeat it for more.")
@inputs.lease
def claim(wait: float, only: tuple[str, ...], **fields: Any) -> None:
    """Take your oldest unread letters. Finish each with `done`."""
    output.show(Wait(wait).claim("inbox/claim", only=only or None, **fields), views.claimed)


def _act(ref: str, action: str, fields: Json) -> None:
    output.show(Client.find().post(path_of(Kind.LETTER, ref, action), **fields), views.status)


@click.command(cls=output.Command)
@click.argument("ref")
@inputs.attempt
def done(ref: str, **fields: Any) -> None:
    """Mark a letter done."""
    _act(ref, "done", fields)


@click.command(cls=output.Command)
@click.argument("ref")
@inputs.attempt
def release(ref: str, **fields: Any) -> None:
    """Give a claimed letter back, unread."""
    _act(ref, "release", fields)


@click.command(cls=output.Command)
@click.argument("ref")
@inputs.attempt
@inputs.lease
def extend(ref: str, **fields: Any) -> None:
    """Keep your claim on a letter alive."""
    _act(ref, "extend", fields)


@click.command(cls=output.Command)
@click.option("--older-than", "older_than_seconds", type=int, metavar="SECONDS", help="[default: 900]")
def recover(**fields: Any) -> None:
    """After a restart, make your role's old claims unread again."""
    output.show(Client.find().post("inbox/recover", **fields))
