"""Zip archives, workbooks among them, within limits. Nothing is ever unpacked onto the disk."""

import struct
import zlib
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from django.utils.translation import gettext as _

from portal import limits
from portal.errors import Invalid, TooLarge
from portal.imports.kinds import Source

_DAMAGED = (BadZipFile, EOFError, RuntimeError, ValueError, OSError, OverflowError, struct.error, zlib.error)
_ENTRY = b"PK\x01\x02"
# Folders have entries too.
_ENTRIES_PER_FILE = 10


def is_archive(source: Source) -> bool:
    return source.content.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def too_large() -> TooLarge:
    detail = _("An import may be at most %(size)s MiB, packed or unpacked, in at most %(files)s files. Split it.")
    return TooLarge(detail % {"size": limits.IMPORT_BYTES // 2**20, "files": limits.IMPORT_FILES})


def unpack(source: Source, *, room: int = limits.IMPORT_BYTES) -> list[Source]:
    """The archive's files, with the folders in their names, if they fit in `room` bytes."""
    if source.content.count(_ENTRY) > _ENTRIES_PER_FILE * limits.IMPORT_FILES:  # Before zipfile has listed them all.
        raise too_large()
    try:
        with ZipFile(BytesIO(source.content)) as archive:
            members = [member for member in archive.infolist() if not member.filename.endswith("/")]
            if len(members) > limits.IMPORT_FILES or sum(member.file_size for member in members) > room:
                raise too_large()
            # zipfile cannot bound how much the other methods inflate at once.
            if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
                raise BadZipFile("only the deflate method is read")
            # Reading by size holds a member to what it declared.
            return [Source(member.filename, archive.open(member).read(member.file_size + 1)) for member in members]
    except _DAMAGED as error:
        cause = _("%(name)s is damaged or has a password (%(cause)s). Save it again.")
        raise Invalid.field("file", cause % {"name": source.name, "cause": error}) from None
