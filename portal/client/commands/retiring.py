"""A person's side of memory. These need a person's token."""

from typing import IO, Any

import click

from portal.client import output
from portal.client.commands import inputs
from portal.client.http import Client
from portal.client.rest import Json, path_of
from portal.refs import Kind

_ref = click.argument("ref")


def _post(ref: str, action: str, **fields: Any) -> Json:
    return Client.find().post(path_of(Kind.MEMORY, ref, action), **fields)


def _standing(entry: Json) -> None:
    output.fields(entry, ["ref", "class", "scope", "status", "text"])
    if copies := entry.get("copies"):
        output.say("Agents are still told it through these:")
        output.table(copies, ["ref", "class", "text"])
        output.say(f"To retire them too: portal memory retire {entry['ref']} {' '.join(one['ref'] for one in copies)}")


@click.command(cls=output.Command)
@_ref
@click.argument("text", required=False)
@inputs.body_file
@click.option("--replaces", metavar="REF", help="The entry whose class, scope and key it takes, in one step.")
@click.option("--to", metavar="CLASS", help="For a lesson: system_rules or tool_rules.")
@click.option("--signal", "signals", multiple=True, help="One that holds, such as generalises.")
@click.option("--scope", type=click.Choice(["role", "project", "global"]))
def promote(ref: str, text: str | None, source: IO[bytes] | None, **options: Any) -> None:
    """For people: promote a candidate, a lesson or a daily note, in your words."""
    output.show(_post(ref, "promote", text=inputs.text(text, source), **options), _standing)


@click.command(cls=output.Command)
@_ref
@click.argument("text", required=False)
@inputs.body_file
def replace(ref: str, text: str | None, source: IO[bytes] | None) -> None:
    """For people: put a new text in an entry's place."""
    output.show(_post(ref, "replace", text=inputs.text(text, source)), _standing)


@click.command(cls=output.Command)
@_ref
@click.argument("copies", metavar="[COPY]...", nargs=-1)
def retire(ref: str, copies: tuple[str, ...]) -> None:
    """For people: take an entry out of force, and list the copies that agents are still told."""
    output.show(_post(ref, "retire", copies=copies), _standing)


@click.command(cls=output.Command)
@_ref
def restore(ref: str) -> None:
    """For people: bring back a retired entry or a discarded candidate."""
    output.show(_post(ref, "restore"), _standing)


@click.command(cls=output.Command)
@_ref
@click.confirmation_option(prompt="Erase its text, history, evidence and copies? This cannot be undone.")
def erase(ref: str) -> None:
    """For people: remove a secret for good. Backups still hold it, so change the secret too."""
    output.show(_post(ref, "erase"), _standing)


@click.command(cls=output.Command)
def conflicts() -> None:
    """For people: list the entries in force that may contradict each other."""
    output.show({"results": list(Client.find().each("memory/conflicts"))}, _pairs)


def _pairs(found: Json) -> None:
    for pair in found["results"]:
        output.table([pair["older"], pair["newer"]], ["ref", "class", "scope", "key", "text"])
        output.say("")
    output.say("Settle each with: portal memory settle KEPT OTHER" if found["results"] else "Nothing is in conflict.")


@click.command(cls=output.Command)
@_ref
@click.argument("other")
@click.option("--keep-both", is_flag=True)
def settle(ref: str, other: str, keep_both: bool) -> None:
    """For people: end a conflict by keeping REF and retiring OTHER."""
    output.show(_post(ref, "settle", other=other, keep_both=keep_both), _standing)


COMMANDS = [promote, replace, retire, restore, erase, conflicts, settle]
