from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

import click

from portal.client import output
from portal.client.commands import inputs, plan_files, times, views
from portal.client.commands.waiting import Wait
from portal.client.http import Client
from portal.client.rest import EMPTY_TASK_FIELDS, Json, Request, path_of
from portal.refs import Kind

F = TypeVar("F", bound=Callable[..., Any])

_EMPTY: Json = EMPTY_TASK_FIELDS | {"attachments": []}
_REVIEWS = ["none", "commissioner", "peer", "human"]
_PATH = "A file or folder that its claim reserves, from the repository's root."
_parent = click.option("--parent", metavar="REF", help="The task that this is a step of.")
_finish_notices = click.option(
    "--finish-notices", is_flag=True, default=None, help="Also finish the portal's letters that announced it."
)


@click.group(cls=output.Group)
def task() -> None:
    """Work with the task board. A task's REF is 7 or '#7'."""


def _texts(*names: str) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for name in reversed(names):
            command = click.option(f"--{name}")(command)
        return command

    return decorate


def editable(command: F) -> F:
    for option in (
        click.option("--escalation/--no-escalation", default=None, help="It widens scope: a person must approve it."),
        click.option("--reviewer", metavar="ADDRESS", help="The role that gives a peer review."),
        click.option("--review", type=click.Choice(_REVIEWS), help="Who accepts the result."),
        times.option("--not-before", "It is not ready until then.", "start"),
        click.option("--notify", multiple=True, metavar="ADDRESS", help="Someone else to tell."),
        times.option("--deadline", "When it is due.", "end"),
        click.option("--depends-on", multiple=True, metavar="REF", help="A task that must close first."),
        click.option("--path", "--paths", "paths", multiple=True, metavar="PATH", help=_PATH),
        click.option("--priority", type=int, help="0 (first) to 4."),
        click.option("--assignee", "--to", metavar="ADDRESS"),
        click.option("--done-when", help="The acceptance criteria."),
        inputs.body_file,
        click.option("-d", "--description"),
    ):
        command = option(command)
    return command


def _act(ref: str, action: str, options: Json) -> None:
    path, client = path_of(Kind.TASK, ref, action), Client.find()
    output.show(client.post(path, **inputs.request_fields(client, options)), views.status)


@task.command()
@click.argument("title")
@editable
@_texts("project", "slug")
@_parent
@inputs.attach
@inputs.cites
def create(description: str | None, source: IO[bytes] | None, **options: Any) -> None:
    """Put work on the board."""
    options["description"] = inputs.text(description, source, required=False)
    client = Client.find()
    output.show(client.post("tasks", **inputs.request_fields(client, options)), views.status)


@task.command()
@click.argument("source", metavar="FILE", type=click.File("rb"))
@_parent
def plan(source: IO[bytes], parent: str | None) -> None:
    """Make several tasks, all or none, from a JSON file. - is standard input.

    \b
    {"parent": 7, "tasks": [
      {"key": "api", "title": "Add the route"},
      {"title": "Document it", "depends_on": ["api"]}]}
    """
    body: Json = plan_files.read(source) | ({"parent": parent} if parent else {})
    answer = Client.find().send(Request.of("POST", "tasks/plan", body)).json()
    for step, made in zip(body["tasks"], answer["results"], strict=True):
        for name in ("not_before", "deadline"):
            times.say_locally(f"The {name} of {made['ref']}", step.get(name))
    output.show(answer, views.statuses)


@task.command()
@click.argument("ref")
@_texts("title", "slug")
@editable
@inputs.attach
@inputs.revision
@inputs.cites
@click.option(
    "--clear",
    multiple=True,
    type=click.Choice([name.replace("_", "-") for name in _EMPTY]),
    help="A field to empty. Repeat it for more.",
)
def edit(ref: str, clear: tuple[str, ...], description: str | None, source: IO[bytes] | None, **options: Any) -> None:
    """Change an unfinished task."""
    options["description"] = inputs.text(description, source, required=False)
    emptied = {name: empty for name, empty in _EMPTY.items() if name.replace("_", "-") in clear}
    if both := [name for name in emptied if options[name]]:
        raise click.UsageError(f"Either give {both[0].replace('_', '-')} a value or clear it, not both.")
    path, client = path_of(Kind.TASK, ref), Client.find()
    request = Request.of("PATCH", path, inputs.request_fields(client, options) | emptied, nulls=True)
    output.show(client.send(request).json(), views.whole)


@task.command("list")
@_texts("project", "status", "assignee", "commissioner", "holder")
@click.option("--parent", metavar="REF", help="Only the steps of this task.")
@click.option("--ready", is_flag=True, default=None, help="Only those that can be claimed now.")
@click.option("--overdue", is_flag=True, default=None)
@inputs.words
@inputs.limit
def list_tasks(limit: int, **filters: Any) -> None:
    """List tasks, newest first."""
    tasks = islice(Client.find().each("tasks", **filters), limit)
    columns = ("ref", "project", "status", "priority", "assignee", "holder", "parent", "depends_on", "title")
    output.show_rows(tasks, *columns, empty="No tasks.")


@task.command()
@click.argument("ref")
def show(ref: str) -> None:
    """Show a task with its reports, notes and inputs."""
    output.show(Client.find().get(path_of(Kind.TASK, ref)), views.whole)


@task.command()
@click.argument("ref", required=False)
@inputs.wait
@inputs.lease
@_finish_notices
def claim(ref: str | None, wait: float, **fields: Any) -> None:
    """Take this task, or the next one that is ready for you."""
    if ref:
        answer = {"results": [Wait(wait).post(path_of(Kind.TASK, ref, "claim"), **fields)]}
    else:
        answer = Wait(wait).claim("tasks/claim", **fields)
    output.show(answer, views.claimed)


@task.command()
@click.argument("ref")
@click.argument("summary", required=False)
@inputs.body_file
@inputs.attempt
@_texts("deliverables", "evidence", "version", "deadline-status", "self-review", "owner-confirmation")
@inputs.attach
@click.option("--change", is_flag=True, help="Commit all that is uncommitted here, and hand in the branch's diff.")
@click.option("--base", metavar="BRANCH", help="With --change: the branch to compare with, if it is not the usual one.")
def complete(
    ref: str, summary: str | None, source: IO[bytes] | None, change: bool, base: str | None, **report: Any
) -> None:
    """Hand in the result of a task that you hold. In the task's own worktree, --change goes without saying."""
    from portal.client.git import reporting

    if base is not None and not change:
        raise click.UsageError("--base needs --change.")
    report["summary"] = inputs.text(summary, source)
    path, client = path_of(Kind.TASK, ref), Client.find()
    fields = inputs.request_fields(client, report)
    made, notice = reporting.for_completion(
        client, Path.cwd(), path, asked=change, base=base, attempt=report["attempt"]
    )
    if notice:
        click.echo(output.one_line(notice), err=True)
    output.show(client.post(f"{path}/complete", **fields, change=made), views.status)


@task.command()
@click.argument("ref")
@click.argument("blocker", required=False)
@inputs.body_file
@inputs.attempt
@_texts("tried", "missing-input", "suggested-role", "impact", "resume-when")
@inputs.attach
def block(ref: str, blocker: str | None, source: IO[bytes] | None, **report: Any) -> None:
    """Say why you cannot go on with a task that you hold."""
    _act(ref, "block", report | {"blocker": inputs.text(blocker, source)})


@task.command()
@click.argument("ref")
@click.argument("text", required=False)
@inputs.body_file
def note(ref: str, text: str | None, source: IO[bytes] | None) -> None:
    """Leave a note for whoever works on a task."""
    path = path_of(Kind.TASK, ref, "notes")
    output.show(Client.find().post(path, text=inputs.text(text, source)), lambda _: output.say("Noted."))


def _move(action: str, summary: str, *parameters: Callable[[Any], Any]) -> None:
    def move(ref: str, **options: Any) -> None:
        _act(ref, action, options)

    for parameter in reversed((click.argument("ref"), *parameters)):
        move = parameter(move)
    task.command(action, help=summary)(move)


_feedback = click.argument("feedback", required=False)
_reported = click.option("--attempt", type=int, help="The attempt of the report that you read.")

_move("extend", "Keep your lease on a task alive.", inputs.attempt, inputs.lease)
_move("release", "Give a task back, unfinished.", inputs.attempt)
_move(
    "accept",
    "Accept a submitted result. The task closes, or lands first.",
    _feedback,
    _reported,
    inputs.revision,
    _finish_notices,
)
_move("return", "Send a submitted result back to its author.", click.argument("feedback"), _reported, _finish_notices)
_move(
    "close",
    "For people: close a submitted task without landing it.",
    click.argument("reason", required=False),
    _reported,
)
_move("unblock", "Open a blocked task again.", click.argument("note", required=False))
_move("cancel", "Cancel an unfinished task.", click.argument("reason", required=False))
_move("approve", "For people: open a proposed task.", _feedback, inputs.revision)
_move("reject", "For people: cancel a proposed task.", _feedback)
