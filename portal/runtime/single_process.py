"""`portal web`, `portal worker` and `portal beat`: one process each, for a process manager to keep running."""

import os

import click

from portal.runtime import processes
from portal.runtime.manage import typed_command
from portal.runtime.up import address_options, address_settings, listen


@click.command()
@address_options
@click.pass_context
def web(context: click.Context, host: str, port: int) -> None:
    """Run one web server on PostgreSQL, migrating first."""
    listener = listen(host, port)
    for name, value in address_settings(host, listener.getsockname()[1]).items():
        os.environ[name] = os.environ.get(name) or value
    _set_up()
    context.invoke(processes.prepare, typed_command=typed_command())
    click.echo(f"Serving on {host}:{listener.getsockname()[1]}. Ctrl-C stops it.")
    context.invoke(processes.web, descriptor=listener.detach())


@click.command()
@click.pass_context
def worker(context: click.Context) -> None:
    """Run one Celery worker on PostgreSQL."""
    _set_up()
    context.invoke(processes.worker)


@click.command()
@click.pass_context
def beat(context: click.Context) -> None:
    """Run Celery beat on PostgreSQL. One is enough."""
    _set_up()
    context.invoke(processes.beat)


def _set_up() -> None:
    if not os.environ.get("PORTAL_DATABASE_URL", "").strip():
        raise click.ClickException(
            "Running one process by itself needs PostgreSQL: set PORTAL_DATABASE_URL. On SQLite use `portal up`."
        )
    processes.set_up()
    from django.conf import settings

    os.environ["PORTAL_HOME"] = str(settings.PORTAL_HOME)
    os.chdir(settings.PORTAL_HOME)  # Celery imports from the current folder.
