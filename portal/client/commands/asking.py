"""An agent's side of a confirmation."""

from typing import IO, Any

import click

from portal.client import output
from portal.client.commands import inputs, views
from portal.client.commands.waiting import Wait
from portal.client.http import Client
from portal.client.rest import Json, path_of
from portal.refs import Kind


@click.command(cls=output.Command)
@click.argument("subject")
@click.argument("body", required=False)
@inputs.body_file
@click.option("--option", "options", multiple=True, help="A choice to offer. Repeat it for each.")
@click.option("--needs", type=click.Choice(["approval", "answer"]), help="`answer` asks an open question.")
@click.option("--urgency", type=click.Choice(["normal", "high"]), help="`high` puts it before the others.")
@inputs.wait
@click.option("--type")
@click.option("--task", metavar="REF", help="The task that it is about.")
@inputs.attach
@click.option("--expires-in", type=int, metavar="SECONDS")
@click.option("--supersedes", metavar="REF", help="The confirmation that this revises.")
def ask(body: str | None, source: IO[bytes] | None, wait: float, **options: Any) -> None:
    """Ask a person to approve, choose or answer. Only the status `approved` is a yes.

    BODY is all that they need to decide; - reads it from standard input. Without it, SUBJECT is the whole question.
    """
    options["body"] = inputs.text(body, source, required=False) or options["subject"]
    waiting = Wait(wait)
    asked = waiting.post("confirmations", **waiting.outlast(lambda: inputs.request_fields(waiting.client, options)))
    if wait:
        # Said first, so that a wait that is interrupted can be taken up with `check`.
        click.echo(f"Asked {asked['ref']}. Waiting for a person.", err=True)
    output.show(_outcome(waiting, asked["ref"]) if wait else asked, _verdict)


@click.command(cls=output.Command)
@click.argument("ref")
@inputs.wait
def check(ref: str, wait: float) -> None:
    """Show a person's decision, or wait for it."""
    output.show(_outcome(Wait(wait), ref), _verdict)


@click.command(cls=output.Command)
@click.argument("ref")
def withdraw(ref: str) -> None:
    """Take back a question that you asked."""
    output.show(Client.find().post(path_of(Kind.CONFIRMATION, ref, "withdraw")), views.status)


def _outcome(waiting: Wait, ref: str) -> Json:
    return waiting.get(path_of(Kind.CONFIRMATION, ref), lambda now: now["status"] != "pending")


def _verdict(confirmation: Json) -> None:
    names = ["ref", "subject", "status", "warning", "decided_by", "option", "feedback"]
    output.fields(confirmation, names + (views.REVOCATION if confirmation.get("revoked_at") else []))
