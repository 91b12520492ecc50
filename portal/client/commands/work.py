import math

import click

from portal.client import output
from portal.client.commands.waiting import Wait
from portal.client.rest import Json
from portal.refs import Kind, split

_LISTS = ["letters", "tasks", "reviews"]


@click.command(cls=output.Command)
@click.argument("seconds", type=click.FloatRange(min=0), default=math.inf)
@click.option("--known", multiple=True, metavar="REFS", help="Refs that do not end the wait, as in 'i:3,#7'.")
def wait(seconds: float, known: tuple[str, ...]) -> None:
    """Wait for a letter, a task or a result to review. It claims nothing.

    With SECONDS, it also ends when they are up or a pause begins. Without, only work ends it.
    """
    waiting = Wait(seconds)
    query = {"known": ",".join(known) or None}
    refs = {(kind or Kind.TASK).ref(pk) for kind, pk in map(split, ",".join(known).split(",")) if pk}
    answer = waiting.outlast(lambda: waiting.client.get("me/work", **query))
    was_paused = answer["paused"] and not math.isinf(seconds)

    def ends_it(now: Json) -> bool:
        nonlocal was_paused
        began, was_paused = now["paused"] and not was_paused, now["paused"]
        if began and math.isinf(seconds):
            click.echo(output.one_line(f"{now['detail']} Still waiting."), err=True)
            return False
        return began or any(not refs.issuperset(now[name]) for name in _LISTS)

    if not ends_it(answer) and waiting.left:
        answer = waiting.get("me/work", ends_it, **query)
    output.show(answer, _listed)


def _listed(work: Json) -> None:
    if any(work[name] for name in _LISTS):
        output.fields(work, _LISTS)
    else:
        output.say(work.get("detail", "Nothing to do."))
