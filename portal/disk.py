"""Getting bytes onto the disk, and knowing when it is full. It needs no Django."""

import errno
import fcntl
import os
import shutil
from contextlib import suppress
from pathlib import Path

# A large write fails while this little is left.
_NEARLY_NOTHING_BYTES = 1024 * 1024
_POSTGRESQL_DISK_FULL = "53100"


def sync(descriptor: int) -> None:
    """On macOS, `fsync` leaves the bytes in the drive's own cache."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):  # Some file systems do not have it.
            fcntl.fcntl(descriptor, full_sync)
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync(descriptor)
    finally:
        os.close(descriptor)


def is_full(folder: Path) -> bool:
    usage = shutil.disk_usage(folder)
    return usage.free < _NEARLY_NOTHING_BYTES < usage.total  # Some network file systems report only zeros.


def says_full(error: BaseException) -> bool:
    """As the system, SQLite or PostgreSQL puts it."""
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(error, "sqlstate", None) == _POSTGRESQL_DISK_FULL
    )
