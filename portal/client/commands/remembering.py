from itertools import islice
from typing import IO, Any

import click

from portal import limits
from portal.client import output
from portal.client.commands import inputs
from portal.client.http import Client
from portal.client.rest import MEMORY_TYPES, Json, evidence_path

_SCOPE = click.Choice(["role", "project", "global"])


@click.command(cls=output.Command, epilog=f"Types: {', '.join(MEMORY_TYPES)}.")
@click.argument("text", required=False)
@click.option("-t", "--type", required=True, help="What kind of thing it is. This decides where it goes.")
@inputs.body_file
@click.option("--key", help="A newer text with the same key replaces this one.")
@click.option("--scope", type=_SCOPE)
@click.option("--task", metavar="REF", help="The task that it came from.")
@click.option("--why-it-matters")
@click.option("--external", is_flag=True, help="It comes from a web page or the like.")
@click.option("--evidence-task", "evidence_tasks", multiple=True, metavar="REF", help="A closed task that shows it.")
@click.option("--skill", help="The registered skill whose type name this is.")
@click.option("--project", help="For people: the project that it is for.")
@click.option("--role", metavar="ADDRESS", help="For people: the role that it is for.")
@click.option("--dry-run", is_flag=True, help="Say where it would go, and keep nothing.")
def remember(text: str | None, source: IO[bytes] | None, external: bool, dry_run: bool, **options: Any) -> None:
    """Keep one thing that you have learned."""
    options |= {"text": inputs.text(text, source), "source": "external" if external else None}
    client = Client.find()
    output.show(client.post("memory/route" if dry_run else "memory", **inputs.request_fields(client, options)), _routed)


def _routed(entry: Json) -> None:
    output.fields(entry, ["ref", "routed_to", "scope", "reason", "similar"])


@click.command(cls=output.Command)
@click.argument("ref")
@click.argument("text", required=False)
@inputs.body_file
@click.option("--task", metavar="REF", help="The task that it came from.")
@click.option(
    "--signal", "signals", multiple=True, help="generalises, affects_judgement, or with --cite declared_lasting."
)
@inputs.cites
def evidence(ref: str, text: str | None, source: IO[bytes] | None, **options: Any) -> None:
    """Back a memory candidate with evidence."""
    options["text"] = inputs.text(text, source)
    client = Client.find()
    candidate = client.post(evidence_path(ref), **inputs.request_fields(client, options))
    output.show(candidate, lambda _: output.fields(candidate, ["ref", "lifecycle_stage", "promotion_signals"]))


@click.command(cls=output.Command)
@click.argument("words", nargs=-1)
@click.option("--class", help="Such as project_facts or reusable_lessons.")
@click.option("--scope", type=_SCOPE)
@click.option("-t", "--type")
@click.option("--key")
@click.option("--task", metavar="REF")
@click.option("--project")
@click.option("--role", metavar="ADDRESS")
@click.option("--for-task", metavar="REF", help="The lessons and facts that bear on this task.")
@inputs.limit
def recall(words: tuple[str, ...], limit: int, for_task: str | None, **filters: Any) -> None:
    """Ask your memory in plain words. With none, list what is in force."""
    client, question = Client.find(), " ".join(words).strip()
    if question or for_task:
        query = {"q": question or None, "for_task": for_task, "limit": min(limit, limits.PAGE)}
        entries = client.get("memory/recall", **query, **filters)["results"]
    else:
        entries = islice(client.each("memory", **filters), limit)
    output.show_rows(entries, "ref", "class", "scope", "author", "reviewed", "text", empty="Nothing is remembered.")
