"""`portal guard`."""

from concurrent.futures import Future
from pathlib import Path
from threading import Thread

import click

from portal.client import identity, output
from portal.client.errors import Refused
from portal.client.git import commit_hook
from portal.client.http import Client
from portal.client.reservations.asking import refusals, signals_about

_PATIENCE_SECONDS = 5


@click.group(cls=output.Group, invoke_without_command=True)
@click.pass_context
def guard(ctx: click.Context) -> None:
    """Refuse a commit of a path that another role has reserved. Git runs this as a pre-commit hook."""
    if ctx.invoked_subcommand:
        return
    try:
        staged = commit_hook.staged_paths(Path.cwd())
    except Refused as refusal:
        raise click.ClickException(output.one_line(refusal.detail)) from None
    try:
        reasons = _refusals_of(staged) if staged else []
    except (Refused, TimeoutError) as error:
        cause = error.detail if isinstance(error, Refused) else f"The portal did not answer in {_PATIENCE_SECONDS} s."
        click.echo(output.one_line(f"Portal: reservations were not checked. {cause}"), err=True)
        return
    if reasons:
        click.echo("\n".join(["Portal: this commit was refused.", *reasons]), err=True)
        ctx.exit(1)


@guard.command()
def install() -> None:
    """Add the guard to this repository's pre-commit hook, beside any that is there."""
    hook = commit_hook.install(Path.cwd())
    output.show({"hook": str(hook)}, lambda _: output.say(f"The guard is in {hook}."))


def _refusals_of(paths: list[str]) -> list[str]:
    client = Client(identity.find(), pauses=())
    answer: Future[list[str]] = Future()

    def ask() -> None:
        try:
            # Most large commits are settled by one question about their top folders.
            tops = {path.partition("/")[0] for path in paths}
            answer.set_result(refusals(signals_about(client, tops)) and refusals(signals_about(client, paths)))
        except Refused as refusal:
            answer.set_exception(refusal)

    # In a thread, because no socket timeout covers a slow name lookup or several requests.
    Thread(target=ask, daemon=True).start()
    return answer.result(_PATIENCE_SECONDS)
