"""Takes a backup while the portal runs."""

import json
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.apps import apps
from django.core.files.storage import storages
from django.db import connection, transaction
from django.utils import timezone

from portal import __version__, disk
from portal.backups import (
    FILES,
    FORMAT,
    MANIFEST,
    SEARCH_INDEX,
    BackupError,
    lasting_models,
    sequences,
    stored_names,
    table_entry,
)
from portal.backups.secret_columns import with_secrets
from portal.backups.upgrades import applied_migrations, pending_migrations
from portal.db import search
from portal.db.encrypted import derive_key, encrypt


def write_backup(path: Path, *, with_key: bool = True) -> dict[str, Any]:
    """Returns the manifest. The file appears whole or not at all, readable by its owner only."""
    if path.exists() and not _is_backup(path):
        raise BackupError(f"{path} exists and is not a backup. Choose another name.")
    if pending_migrations():
        raise BackupError("This portal's database is not set up for this version. Start the portal once first.")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".portal-backup-") as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        with draft.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _fill(archive, derive_key(secrets.token_hex()) if with_key else None)
            file.flush()
            disk.sync(file.fileno())
        draft.replace(path)
    disk.sync_folder(path.parent)
    return manifest


def _is_backup(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return {MANIFEST, SEARCH_INDEX} <= set(archive.namelist())
    except BadZipFile:
        return False


def _fill(archive: ZipFile, key: str | None) -> dict[str, Any]:
    with _snapshot():
        manifest: dict[str, Any] = {
            "format": FORMAT,
            "version": __version__,
            "taken_at": timezone.now().isoformat(),
            "migrations": sorted(applied_migrations()),
            "key": key,
            "tables": {model._meta.label_lower: _write_table(archive, model, key) for model in lasting_models(apps)},
        }
        _write_lines(archive, SEARCH_INDEX, search.dump())
        names = sorted(set(chain(*stored_names())))
    # Stored content never changes, so copying it needs no snapshot.
    manifest["missing_files"] = [name for name in names if not _copy_file(archive, name)]
    manifest["files"] = len(names) - len(manifest["missing_files"])
    archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return manifest


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read inside sees the same moment, and no writer waits."""
    connection.ensure_connection()
    if connection.vendor == "sqlite":
        connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    finally:
        connection.close()  # The next one has the usual mode again.


def _write_table(archive: ZipFile, model: Any, key: str | None) -> dict[str, Any]:
    columns = [field.attname for field in model._meta.concrete_fields]
    rows = model._base_manager.order_by("pk").values_list(*columns).iterator(500)
    encrypted = with_secrets(partial(encrypt, key=key), model._meta.concrete_fields)
    count = _write_lines(archive, table_entry(model), map(encrypted, rows))
    return {"columns": columns, "rows": count, "last_id": sequences.last_id(model)}


def _write_lines(archive: ZipFile, name: str, rows: Iterable[Any]) -> int:
    count = 0
    with archive.open(name, "w", force_zip64=True) as entry:
        for row in rows:
            # `str` keeps a time's microseconds, which Django's encoder drops.
            entry.write(json.dumps(row, ensure_ascii=False, default=str).encode() + b"\n")
            count += 1
    return count


def _copy_file(archive: ZipFile, name: str) -> bool:
    try:
        source = storages["attachments"].open(name)
    except FileNotFoundError:
        return False
    with source, archive.open(FILES + name, "w", force_zip64=True) as entry:
        shutil.copyfileobj(source, entry)
    return True
