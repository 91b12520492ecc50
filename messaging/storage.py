"""Where the content of files is kept: the `attachments` entry of `STORAGES`."""

import os
import shutil
import time
from pathlib import Path
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import FileSystemStorage, Storage, storages


def attachments() -> Storage:
    return storages["attachments"]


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
                os.fsync(target.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        # Its folder and the one above may be new too.
        for folder in path.parents[:3]:
            _sync_folder(folder)
        return name

    def remove_drafts(self, *, older_than_seconds: float) -> None:
        """Those that a crash left behind."""
        for draft in self.drafts.glob("*"):
            try:
                if draft.stat().st_mtime < time.time() - older_than_seconds:
                    draft.unlink()
            except FileNotFoundError:
                continue  # It was finished meanwhile.


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
