"""`portal manage`, and the set-up that every process which runs Django shares."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import click


def typed_command() -> str:
    """How to call `portal` in the user's shell: after `make run` it is not on the PATH."""
    program = sys.argv[0]
    if program.endswith("__main__.py"):
        return shlex.join([sys.executable, "-m", "portal"])
    return "portal" if shutil.which("portal") == program else shlex.quote(str(Path(program).absolute()))


def load_settings() -> None:
    """Read the settings, and turn a bad one into a one-line error."""
    from django.core.exceptions import ImproperlyConfigured

    from portal.conf.databases import require_usable_sqlite

    # A shell that is set up for another Django project must not lend the portal its database or its broker.
    os.environ["DJANGO_SETTINGS_MODULE"] = os.environ.get("PORTAL_SETTINGS_MODULE") or "portal.settings"
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    try:
        require_usable_sqlite()  # The first use of the settings reads them.
    except ImproperlyConfigured as error:
        raise click.ClickException(str(error)) from error
    except ModuleNotFoundError as error:
        raise click.ClickException(f"Cannot load the settings: {error}. Check PORTAL_SETTINGS_MODULE.") from error
    except OSError as error:
        raise unusable_folder(error) from error


def unusable_folder(error: OSError) -> click.ClickException:
    return click.ClickException(f"Cannot use the data folder ({error}). Set PORTAL_HOME to a folder of your own.")


def run_command(arguments: Sequence[str]) -> None:
    from django.conf import settings
    from django.core.management import execute_from_command_line
    from django.db import DatabaseError

    try:
        execute_from_command_line(["portal manage", *arguments])
    except DatabaseError as error:
        from portal.backups.upgrades import pending_migrations

        if "migrate" in arguments or not pending_migrations():
            raise
        raise click.ClickException(
            f"The database of {settings.PORTAL_HOME} is not set up for this version. "
            f"Run `{typed_command()} up` first, or set PORTAL_HOME to the folder that your portal uses."
        ) from error


@click.command(
    add_help_option=False, context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False}
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run a Django management command."""
    load_settings()
    run_command(arguments)
