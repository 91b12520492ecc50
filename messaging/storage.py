"""Where the content of files is kept: the `attachments` entry of `STORAGES`."""

import logging
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import FileSystemStorage, Storage, storages
from django.utils.translation import gettext as _

from portal import disk
from portal.errors import DiskUnavailable, Unavailable

log = logging.getLogger(__name__)
_is_down = threading.Event()
_trying_again = threading.Lock()


class StorageUnavailable(Unavailable):
    def __init__(self) -> None:
        detail = _("The portal cannot use its storage of files just now. Its log has the cause. Try again later.")
        super().__init__(detail, retry_after=30)


def attachments() -> Storage:
    return storages["attachments"]


@contextmanager
def using_storage() -> Iterator[Storage]:
    """Whatever fails inside is a 503. While it is down, one caller at a time tries it and the rest are refused."""
    if (is_retry := _is_down.is_set()) and not _trying_again.acquire(blocking=False):
        raise StorageUnavailable
    storage = None
    try:
        yield (storage := attachments())
    except Exception as error:  # Each storage has errors of its own.
        log.error("The storage of files failed: %r", error)
        if isinstance(storage, FileSystemStorage) and isinstance(error, OSError):
            raise DiskUnavailable(error) from error
        _is_down.set()
        raise StorageUnavailable from error
    else:
        _is_down.clear()
    finally:
        if is_retry:
            _trying_again.release()


def open_content(sha256: str) -> File | None:
    """None if the storage has lost it."""
    with using_storage() as storage, suppress(FileNotFoundError):
        content = storage.open(storage_name(sha256))
        content.read(0)  # Some storages fetch it only now.
        return content
    return None


def storage_name(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"


class DurableStorage(FileSystemStorage):
    """A saved file is whole and on disk, or absent. Django's own class writes in place and never syncs."""

    @property
    def drafts(self) -> Path:
        return Path(self.location, "drafts")

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name  # A name is its content's hash, so saving over it is safe.

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        for folder in (self.drafts, path.parent):
            folder.mkdir(parents=True, exist_ok=True)
        draft = self.drafts / uuid4().hex
        try:
            with draft.open("xb") as target:
                content.seek(0)
                shutil.copyfileobj(content, target)
                target.flush()
                disk.sync(target.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        # Its folder and the one above may be new too.
        for folder in path.parents[:3]:
            disk.sync_folder(folder)
        return name

    def remove_drafts(self, *, older_than_seconds: float) -> None:
        """Those that a crash left behind."""
        for draft in self.drafts.glob("*"):
            try:
                if draft.stat().st_mtime < time.time() - older_than_seconds:
                    draft.unlink()
            except FileNotFoundError:
                continue  # It was finished meanwhile.
