"""A person's side of a confirmation."""

from typing import Any

import click

from portal.client import output
from portal.client.commands import inputs, views
from portal.client.errors import Refused
from portal.client.http import Client
from portal.client.rest import Json, path_of
from portal.refs import Kind

_DECISIONS = {"y": "approve", "yes": "approve", "n": "reject", "no": "reject", "a": "answer", "answer": "answer"}


class _Review(output.Group, output.Command):
    """A group that is also a command."""


@click.group(cls=_Review, invoke_without_command=True)
@click.pass_context
def review(ctx: click.Context) -> None:
    """For people: decide the pending confirmations, urgent ones first, and see the results that wait for you.

    It needs a person's token in PORTAL_TOKEN. `portal manage person_token USERNAME` prints one.
    """
    if ctx.invoked_subcommand:
        return
    client = Client.find()
    if client.get("me")["kind"] != "person":
        raise Refused("person_required", "Only a person decides. Put a person's token in PORTAL_TOKEN.")
    urgent = {one["id"] for one in _pending(client, urgent=True)}
    waiting = sorted(_pending(client), key=lambda one: one["id"] not in urgent)
    for place, confirmation in enumerate(waiting, 1):
        click.secho(f"\n{place} of {len(waiting)}", bold=True)
        views.whole(confirmation | {"options": None})
        if confirmation.get("relayed"):
            click.secho("Approving this allows exactly that call, once.", bold=True)
        elif confirmation["type"] == "permission":
            click.secho("The agent wrote this itself. Approving it allows no command or tool.", bold=True)
        if confirmation["opens_task"]:
            click.secho("Approving this also approves this proposed task:", bold=True)
            views.whole(client.get(path_of(Kind.TASK, str(confirmation["task"]))))
        for number, option in enumerate(confirmation["options"], 1):
            click.echo(f"  {number}. {output.one_line(option)}")
        if confirmation["options"]:
            click.echo("  For none of these, say no, and then what you want instead.")
        question, keys = "Approve? Yes, no, skip or quit", "ynsq"
        if confirmation.get("needs") == "answer":
            question, keys = "An open question. Answer, no answer, skip or quit", "ansq"
        answer = click.prompt(question, type=click.Choice(keys, case_sensitive=False))
        if answer == "q":
            return
        if answer != "s":
            _decide_together(client, confirmation, _DECISIONS[answer])
    if not _list_results(client):
        click.echo("That was the last." if waiting else "Nothing is waiting for you.")


def _list_results(client: Client) -> bool:
    """Whether there are any for a person to accept."""
    results = [
        task
        for task in client.each("tasks", status="submitted")
        if task["reviewer"] == "human" and not (task["landing"] or task["change_pending"])
    ]
    for task in reversed(results):
        report = max(task["reports"], key=lambda one: one["attempt"])
        which = f"{task['id']} --attempt {task['attempt']}"
        click.secho(f"\n{task['ref']} waits for your review", bold=True)
        facts = {"title": task["title"], "from": report["from"], "summary": report.get("summary")}
        output.fields(facts | {"change": report["change"] and views.change(report["change"])})
        click.echo(f"Then: portal task accept {which}, or portal task return {which} FEEDBACK")
    return bool(results)


def _decide_together(client: Client, confirmation: Json, decision: str) -> None:
    options, option = confirmation["options"], None
    if options and decision == "approve":
        option = options[click.prompt("Which option", type=click.IntRange(1, len(options))) - 1]
    feedback = "" if decision == "answer" else click.prompt("Feedback, if any", default="", show_default=False)
    while decision == "answer" and not feedback.strip():
        feedback = click.prompt("Your answer")
    try:
        views.status(_decide(client, confirmation["ref"], decision, feedback, option))
    except Refused as refusal:
        if refusal.status != 409:
            raise
        click.echo(output.one_line(refusal.detail))


@review.command("list")
@click.option("--project")
@click.option("--type")
@click.option("--task", metavar="REF")
@click.option("--since", metavar="TIME", help="In ISO 8601.")
@inputs.words
def list_pending(**filters: Any) -> None:
    """List the pending confirmations."""
    pending = _pending(Client.find(), **filters)
    output.show_rows(pending, "ref", "from", "type", "subject", "options", empty="Nothing is pending.")


@review.command()
@click.argument("ref")
@click.argument("answer", metavar="y|n|answer", type=click.Choice(list(_DECISIONS), case_sensitive=False))
@click.argument("feedback", required=False)
@click.option("--option", help="The choice, when the request offers some.")
@click.option("--always", is_flag=True, default=None, help="Allow a permission's command for its role from now on.")
def respond(ref: str, answer: str, feedback: str | None, option: str | None, always: bool | None) -> None:
    """Approve or reject one confirmation, or answer an open question with FEEDBACK."""
    output.show(_decide(Client.find(), ref, _DECISIONS[answer], feedback, option, always), views.status)


@review.command()
@click.argument("ref")
@click.argument("reason")
def revoke(ref: str, reason: str) -> None:
    """Take back an approval or a recorded decision. Everyone who was given it is told REASON."""
    output.show(Client.find().post(path_of(Kind.CONFIRMATION, ref, "revoke"), reason=reason), views.status)


def _pending(client: Client, **filters: Any) -> list[Json]:
    return list(client.each("confirmations", status="pending", **filters))[::-1]


def _decide(
    client: Client, ref: str, decision: str, feedback: str | None, option: str | None, always: bool | None = None
) -> Json:
    path = path_of(Kind.CONFIRMATION, ref, "decide")
    return client.post(path, decision=decision, feedback=feedback, option=option, always=always)
