"""Loads a backup into an empty portal."""

import json
import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import storages
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from portal.backups import FILES, FORMAT, MANIFEST, SEARCH_INDEX, BackupError, lasting_models, sequences, table_entry
from portal.backups.secret_columns import with_secrets
from portal.backups.upgrades import applied_migrations, require_known
from portal.db import reindexing, search
from portal.db.encrypted import decrypt, known_keys
from portal.db.rekeying import check_stored_secrets
from portal.db.transactions import write_transaction
from portal.models import Event, Project
from portal.refs import Kind

_BATCH = 500
_CONTENT_NAME = re.compile(r"[0-9a-f]{2}/[0-9a-f]{64}")


def restore_backup(path: Path) -> dict[str, Any]:
    """Returns the manifest. The rows arrive in one transaction, so after a failure the portal is still empty."""
    try:
        with ZipFile(path) as archive:
            manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
            if manifest["format"] != FORMAT:
                raise BackupError(f"{path} was made by a newer portal. Upgrade this one first.")
            _require_empty()
            apps = _migrate_to({(app, name) for app, name in manifest["migrations"]})
            _restore_files(archive)
            keys = [key, *known_keys()] if (key := manifest.get("key")) else known_keys()
            _restore_rows(archive, manifest["tables"], lasting_models(apps), keys)
    except (BadZipFile, KeyError, ValueError, EOFError, zlib.error) as error:
        raise BackupError(f"{path} is damaged, or is not a backup: {error}. Nothing was restored.") from error
    call_command("migrate", interactive=False, verbosity=0)
    reindexing.start_over()
    check_stored_secrets()
    return manifest


def _require_empty() -> None:
    """A first start, which makes `admin`, does not count: the backup's users replace it."""
    if Project._meta.db_table not in connection.introspection.table_names():
        return
    beyond_tokens = Event.objects.exclude(ref__startswith=Kind.TOKEN.value)
    if Project.objects.exists() or beyond_tokens.exists() or User.objects.count() > 1:
        raise BackupError("This portal is not empty. Point PORTAL_HOME or PORTAL_DATABASE_URL at a new one.")


def _migrate_to(migrations: set[tuple[str, str]]) -> Any:
    """Give the tables the shape that they had when the backup was taken, and return the models of that time."""
    require_known(migrations, "This backup")
    graph = MigrationExecutor(connection).loader.graph
    while later := applied_migrations() - migrations:
        app, name = min(later)
        before = [node.key for node in graph.node_map[app, name].parents if node.key[0] == app]
        MigrationExecutor(connection).migrate(before or [(app, None)])
    last = [key for key in migrations if not any(child.key in migrations for child in graph.node_map[key].children)]
    executor = MigrationExecutor(connection)
    executor.migrate([key for key in last if key not in applied_migrations()])
    return executor.loader.project_state(last).apps


def _restore_files(archive: ZipFile) -> None:
    storage = storages["attachments"]
    for entry in archive.infolist():
        if entry.filename.startswith(FILES):
            name = entry.filename.removeprefix(FILES)
            if not _CONTENT_NAME.fullmatch(name):
                raise ValueError(f"{name!r} is not the name of stored content")
            if not storage.exists(name):
                with archive.open(entry) as content:
                    storage.save(name, File(content, name))


@write_transaction
def _restore_rows(archive: ZipFile, tables: dict[str, Any], models: list[Any], keys: list[str]) -> None:
    """Foreign keys are checked at the commit, so the order of the tables does not matter."""
    with connection.cursor() as cursor:
        for table in ["django_session", "django_admin_log", *(model._meta.db_table for model in models)]:
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(table)}")
    for model in models:
        table = tables[model._meta.label_lower]
        fields = [model._meta.get_field(column) for column in table["columns"]]
        decrypted = with_secrets(partial(decrypt, keys=keys), fields)
        rows = (
            model(**{field.attname: field.to_python(value) for field, value in zip(fields, row, strict=True)})
            for row in map(decrypted, _lines(archive, table_entry(model)))
        )
        while batch := list(islice(rows, _BATCH)):
            model._base_manager.bulk_create(batch)
        if model._base_manager.count() != table["rows"]:
            raise ValueError(f"{table_entry(model)} does not hold its {table['rows']} rows")
        if table["last_id"]:
            sequences.continue_after(model, table["last_id"])
    search.load(_lines(archive, SEARCH_INDEX))


def _lines(archive: ZipFile, name: str) -> Iterator[Any]:
    with archive.open(name) as entry:
        yield from map(json.loads, entry)
