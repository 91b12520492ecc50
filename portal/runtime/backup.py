"""`portal backup` and `portal restore`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from portal.runtime.manage import load_settings


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--without-key", is_flag=True, help="The channels' secrets then open only with this portal's secret key.")
def backup(file: Path, without_key: bool) -> None:
    """Copy the whole portal into FILE, even while it runs."""
    with _portal():
        from portal.backups.writing import write_backup

        manifest = write_backup(file, with_key=not without_key)
    secrets = ". Keep the secret key too: channels need it" if without_key else " and every channel's secrets"
    click.echo(f"Saved {_contents(manifest)} to {file}. Whoever can read it can read every letter{secrets}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Load the backup FILE into an empty portal, on either database."""
    with _portal():
        from portal.backups.restoring import restore_backup

        manifest = restore_backup(file)
    click.echo(f"Restored {_contents(manifest)} as of {manifest['taken_at']}. Passwords and tokens work as before.")


@contextmanager
def _portal() -> Iterator[None]:
    import django
    from django.db import Error

    load_settings()
    django.setup()
    from portal.backups import BackupError

    try:
        yield
    except (BackupError, Error, OSError) as error:
        raise click.ClickException(" ".join(str(error).split())) from error


def _contents(manifest: dict[str, Any]) -> str:
    for name in manifest["missing_files"]:
        click.echo(f"Warning: the stored file {name} was missing when the backup was taken.", err=True)
    rows = sum(table["rows"] for table in manifest["tables"].values())
    return f"{rows:,} rows and {manifest['files']:,} files"
