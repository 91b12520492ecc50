"""Storing uploads, and removing those that nothing came to carry."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.core import files
from django.utils import timezone
from django.utils.translation import gettext as _

from messaging.models import File, LooseContent
from messaging.storage import DurableStorage, attachments, storage_name, using_storage
from portal import limits
from portal.actors import SYSTEM, Actor
from portal.db import search
from portal.db.transactions import write_transaction
from portal.db.turns import in_batches
from portal.errors import DiskUnavailable, TooLarge
from portal.services import audit
from portal.text.checks import require_line

KEPT_UNATTACHED = timedelta(days=1)
_DRAFT_SECONDS = 3600


@dataclass(frozen=True, slots=True, kw_only=True)
class Stored:
    name: str
    size: int
    sha256: str


def too_large() -> TooLarge:
    message = _("A file may be at most 50 MiB (%(limit)s bytes). Compress it, or split it into parts.")
    return TooLarge(message % {"limit": f"{limits.FILE_BYTES:,}"})


def store_content(upload: files.File) -> Stored:
    """The slow half of an upload. Call it outside any transaction, then give its result to `add_file`."""
    name = upload.name or ""
    require_line("file", name)
    if upload.size > limits.FILE_BYTES:
        raise too_large()
    digest = hashlib.sha256()
    try:
        for block in upload.chunks():
            digest.update(block)
    except OSError as error:
        raise DiskUnavailable(error) from error
    sha256 = digest.hexdigest()
    _announce(sha256)
    with using_storage() as storage:
        # Saved even if it is there: another upload may not have synced it yet, and a damaged copy is mended.
        saved_as = storage.save(storage_name(sha256), upload)
        if saved_as != storage_name(sha256):
            storage.delete(saved_as)  # A storage that never overwrites has made a second copy.
    return Stored(name=name, size=upload.size, sha256=sha256)


@write_transaction
def add_file(*, actor: Actor, stored: Stored) -> File:
    file = File.objects.create(
        name=stored.name, size=stored.size, sha256=stored.sha256, role=actor.role, person=actor.user
    )
    audit.record(actor=actor, verb="uploaded", subject=file, size=file.size)
    return file


def stored_names() -> list[str]:
    return [storage_name(sha256) for sha256 in File.objects.order_by().values_list("sha256", flat=True).distinct()]


def remove_unattached() -> None:
    _remove_unattached_files()
    for sha256 in list(LooseContent.objects.filter(since__lte=_oldest_kept()).values_list("pk", flat=True)[:1000]):
        with using_storage() as storage:
            storage.exists(storage_name(sha256))  # If it is down, learn that before every writer waits for it.
        _remove_if_unused(sha256)
    if isinstance(storage := attachments(), DurableStorage):
        storage.remove_drafts(older_than_seconds=_DRAFT_SECONDS)


@write_transaction
def _announce(sha256: str) -> None:
    """From this commit, clean-up leaves the content alone for a day, and then finds it even if no file follows."""
    LooseContent.objects.bulk_create(
        [LooseContent(sha256=sha256, since=timezone.now())],
        update_conflicts=True,
        unique_fields=["sha256"],
        update_fields=["since"],
    )


@in_batches
def _remove_unattached_files(size: int) -> int:
    stale = File.objects.filter(attached=False, created_at__lte=_oldest_kept()).order_by("created_at")
    gone = list(stale.select_related("role").select_for_update(of=["self"], skip_locked=True)[:size])
    loose = [LooseContent(sha256=file.sha256, since=file.created_at) for file in gone]
    LooseContent.objects.bulk_create(loose, ignore_conflicts=True)
    audit.record_each(actor=SYSTEM, verb="removed", subjects=gone)
    File.objects.filter(pk__in=[file.pk for file in gone]).delete()
    search.forget(File, [file.pk for file in gone])
    return len(gone)


@write_transaction
def _remove_if_unused(sha256: str) -> None:
    """Under the row's lock, so that a new upload of the same bytes either is seen here or stores them afterwards."""
    loose = LooseContent.objects.select_for_update().filter(pk=sha256, since__lte=_oldest_kept()).first()
    if loose is None:
        return
    files = File.objects.filter(sha256=sha256)
    if not files.exists():
        with using_storage() as storage:
            storage.delete(storage_name(sha256))
    elif not files.filter(attached=True).exists():
        return  # Its last file is about to go, perhaps in another worker, which would find this row still there.
    loose.delete()


def _oldest_kept() -> datetime:
    return timezone.now() - KEPT_UNATTACHED
