"""The children of `portal up`. Each imports only what it runs, since their memory adds up."""

import os
import socket
import warnings

import click

from portal.runtime.manage import load_settings
from portal.runtime.supervisor import stop_with_parent

_ONLY_FOR_THE_WEB = ("unfold", "portal.apps.PortalAdminConfig", "axes", "rest_framework", "drf_spectacular")


@click.group()
def process() -> None:
    stop_with_parent()
    set_up()


def set_up() -> None:
    load_settings()
    # `prepare` runs Django's checks. Running them again would load every view into the worker and beat.
    os.environ["CELERY_SKIP_CHECKS"] = "1"


@process.command()
@click.argument("typed_command")
def prepare(typed_command: str) -> None:
    import django
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import call_command
    from django.db import DatabaseError, connection

    django.setup()
    from portal.backups import BackupError
    from portal.backups.upgrades import upgrade
    from portal.db import reindexing
    from portal.db.rekeying import check_stored_secrets
    from portal.services.rate_limit import parse_rate

    try:
        parse_rate(settings.PORTAL_RATE_LIMIT)
        if connection.vendor == "postgresql":  # Several web processes may start at once. Closing frees the lock.
            connection.cursor().execute("SET lock_timeout = 0; SELECT pg_advisory_lock(hashtext('portal migrate'))")
        if copy := upgrade():
            click.echo(f"Upgraded the database. A copy from before is in {copy}")
        check_stored_secrets()
        reindexing.catch_up(seconds=3)  # Enough for a small portal. The worker does the rest.
        call_command("first_admin", typed_command=typed_command)
        connection.close()
    except (ImproperlyConfigured, BackupError) as error:
        raise click.ClickException(str(error)) from error
    except DatabaseError as error:
        name, cause = connection.settings_dict["NAME"], " ".join(str(error).split())
        raise click.ClickException(f"Cannot prepare the database {name}: {cause}") from error


@process.command()
@click.argument("descriptor", type=int)
def web(descriptor: int) -> None:
    from portal.runtime.server import serve

    serve(socket.socket(fileno=descriptor))


@process.command()
def worker() -> None:
    from celery.exceptions import SecurityWarning
    from django.apps import apps
    from django.conf import settings

    from portal.celery import app

    apps.populate([name for name in settings.INSTALLED_APPS if not name.startswith(_ONLY_FOR_THE_WEB)])
    # Celery's advice on running as root names an option that `portal up` does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    # Even a quiet worker announces its shutdown on standard output. Its log goes to standard error.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    app.worker_main(
        ["--quiet", "worker", "--pool=threads", "--without-mingle", "--without-gossip", "--without-heartbeat"]
    )


@process.command()
def beat() -> None:
    from django.apps import AppConfig, apps

    import portal
    from portal.celery import app

    # Beat sends jobs by name and writes one row. Without the other apps and the admin it needs far less memory.
    apps.populate(["django.contrib.contenttypes", "django.contrib.auth", AppConfig("portal", portal)])
    app.start(["--quiet", "beat"])


if __name__ == "__main__":
    process()
