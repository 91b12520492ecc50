"""Who you are, whom you can reach, and where your work stands."""

from typing import Any

import click

from portal.client import identity, output
from portal.client.commands import inputs, views
from portal.client.http import Client
from portal.client.rest import kind_of, path_of
from portal.refs import Kind


@click.command(cls=output.Command)
def whoami() -> None:
    """Show whose token this is, and how many letters wait."""
    profile, connected = identity.choose()
    borrowed = {"borrowed_from": str(connected.folder)} if connected and connected.borrowed else {}
    output.show(Client(profile).get("me") | borrowed)


@click.command(cls=output.Command)
@click.option("--mode", type=click.Choice(["startup", "recovery"]), help="`recovery` after losing your context.")
@click.option("--budget", type=int, help="The most characters.")
@click.option("--text", "as_text", is_flag=True, help="Print only the Markdown, to a pipe too.")
@click.option("--role", metavar="ADDRESS", help="For people: whose briefing to show.")
def brief(as_text: bool, **query: Any) -> None:
    """Show your tasks, letters, decisions and memory. Start here."""
    briefing = Client.find().get("briefing", **query)
    if as_text:
        output.say(briefing["text"])
    else:
        output.show(briefing, lambda _: output.say(briefing["text"]))


@click.command(cls=output.Command)
@click.argument("words", nargs=-1)
def book(words: tuple[str, ...]) -> None:
    """List the projects and roles that you can write to."""
    projects = list(Client.find().each("projects", archived=False, q=" ".join(words) or None))
    rows = [
        role | {"description": role["description"] or (project["description"] if role["is_lead"] else "")}
        for project in sorted(projects, key=lambda project: project["address"])
        for role in project["roles"]
        if not role["archived"]
    ]
    columns = ["address", "is_lead", "display_name", "description", "last_seen_at"]
    output.show({"results": projects}, lambda _: output.table(rows, columns))


@click.command(cls=output.Command)
@click.argument("words", nargs=-1, required=True)
@click.option("--kind", help="project, letter, confirmation, task, memory or evidence.")
@inputs.limit
def search(words: tuple[str, ...], **query: Any) -> None:
    """Find projects, letters, confirmations, tasks and memory."""
    found = Client.find().get("search", q=" ".join(words), **query)
    columns = ("ref", "kind", "status", "title", "excerpt")

    def show_nearest(_: object) -> None:
        output.say("Nothing has all of these words. These are the nearest.")
        output.table(found["nearest"], columns)

    if found.get("nearest"):
        output.show({"results": [], "nearest": found["nearest"]}, show_nearest)
    else:
        output.show_rows(found["results"], *columns, empty="Nothing matches.")


@click.command(cls=output.Command)
@click.argument("ref")
def show(ref: str) -> None:
    """Show a letter (i:12), task (7), confirmation (c:3) or memory (m:40)."""
    if (kind := kind_of(ref)) is Kind.FILE:
        raise click.UsageError(f"That is a file. Save it with `portal files get {output.one_line(ref)}`.")
    output.show(Client.find().get(path_of(kind, ref)), views.whole)
