from collections.abc import Callable
from itertools import islice
from typing import IO, Any

import click

from portal.client import output
from portal.client.commands import inputs
from portal.client.commands.board import editable
from portal.client.http import Client
from portal.client.rest import EMPTY_TASK_FIELDS, Json, Request, path_of
from portal.refs import Kind

_CRON = "Five fields in the project's time zone, in quotes: '0 9 * * MON-FRI'."


@click.group(cls=output.Group)
def schedule() -> None:
    """For people: make a task again and again. A schedule's REF is 3 or s:3."""


def _task(client: Client, source: IO[bytes] | None, options: Json) -> Json:
    options["description"] = inputs.text(options["description"], source, required=False)
    return inputs.request_fields(client, options)


def _whole(record: Json) -> None:
    output.fields({name: value for name, value in record.items() if name not in ("id", "next_at", "task")})
    click.echo()
    output.fields(record["task"])


def _send(method: str, ref: str, fields: Json, view: Callable[[Json], None] = _whole) -> None:
    output.show(Client.find().send(Request.of(method, path_of(Kind.SCHEDULE, ref), fields)).json(), view)


@schedule.command()
@click.argument("title")
@click.option("--project", required=True)
@click.option("--cron", required=True, help=_CRON)
@click.option("--paused", is_flag=True, default=None, help="Make nothing until it is resumed.")
@editable
def create(project: str, cron: str, paused: bool | None, source: IO[bytes] | None, **options: Any) -> None:
    """Make a task with this title on a schedule."""
    client = Client.find()
    task = _task(client, source, options)
    output.show(client.post("schedules", project=project, cron=cron, paused=paused, task=task), _whole)


@schedule.command()
@click.argument("ref")
@click.option("--cron", help=_CRON)
@click.option("--title")
@editable
@click.option(
    "--clear",
    multiple=True,
    type=click.Choice([name.replace("_", "-") for name in EMPTY_TASK_FIELDS]),
    help="A field of its task to empty. Repeat it for more.",
)
def edit(ref: str, cron: str | None, clear: tuple[str, ...], source: IO[bytes] | None, **options: Any) -> None:
    """Change a schedule or its task. Its tasks are then made in your name."""
    emptied = {name: empty for name, empty in EMPTY_TASK_FIELDS.items() if name.replace("_", "-") in clear}
    _send("PATCH", ref, {"cron": cron, "task": emptied | _task(Client.find(), source, options)})


@schedule.command("list")
@click.option("--project")
@inputs.limit
def list_schedules(limit: int, project: str | None) -> None:
    """List schedules, newest first."""
    found = list(islice(Client.find().each("schedules", project=project), limit))
    rows = [one | {"title": one["task"]["title"], "next_at": one["next_at"] or "paused"} for one in found]
    columns = ("ref", "project", "title", "in_words", "next_at", "problem")
    output.show({"results": found}, lambda _: output.table(rows, columns) if rows else output.say("No schedules."))


@schedule.command()
@click.argument("ref")
def show(ref: str) -> None:
    """Show a schedule, with its next times."""
    _send("GET", ref, {})


@schedule.command()
@click.argument("ref")
def pause(ref: str) -> None:
    """Make no tasks for now."""
    _send("PATCH", ref, {"paused": True})


@schedule.command()
@click.argument("ref")
def resume(ref: str) -> None:
    """Go on from the next time."""
    _send("PATCH", ref, {"paused": False})


@schedule.command()
@click.argument("ref")
def delete(ref: str) -> None:
    """Delete a schedule. The tasks that it made stay."""
    _send("DELETE", ref, {}, lambda gone: output.say(f"{gone['ref']} is deleted."))
