"""Brings a database up to this version, keeping a copy of an SQLite one first."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from portal.backups import BackupError

_COPIES_KEPT = 3


def applied_migrations() -> set[tuple[str, str]]:
    return set(MigrationRecorder(connection).applied_migrations())


def pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def require_known(migrations: set[tuple[str, str]], what: str) -> None:
    loader = MigrationLoader(None)
    if unknown := {key for key in migrations if key[0] in loader.migrated_apps} - set(loader.graph.nodes):
        raise BackupError(f"{what} comes from a newer portal (it has {'.'.join(min(unknown))}). Upgrade this one.")


def upgrade() -> Path | None:
    """Migrate, and return the copy if one was taken."""
    applied = applied_migrations()
    require_known(applied, "This database")
    copy = _copy_sqlite() if applied and connection.vendor == "sqlite" and pending_migrations() else None
    call_command("migrate", interactive=False, verbosity=0, skip_checks=False)
    # Only now: the restarts after a failed migration must not push out the copy from before it.
    for old in sorted(settings.PORTAL_HOME.glob("before-upgrade-*.sqlite3"))[:-_COPIES_KEPT] if copy else []:
        old.unlink()
    return copy


def _copy_sqlite() -> Path:
    path: Path = settings.PORTAL_HOME / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    draft = path.with_suffix(".part")
    try:
        with closing(sqlite3.connect(draft)) as copy:
            connection.connection.backup(copy)
        return draft.replace(path)
    except sqlite3.Error as error:
        raise BackupError(f"Cannot copy the database before upgrading it: {error}. Nothing was changed.") from error
    finally:
        draft.unlink(missing_ok=True)
