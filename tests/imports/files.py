"""Files to import, and the request that sends them."""

import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook


def uploads(files):
    """Each content is bytes, text, or a list to write as JSON."""
    return [SimpleUploadedFile(name, as_bytes(content)) for name, content in files.items()]


def as_bytes(content):
    text = json.dumps(content) if isinstance(content, list) else content
    return text.encode() if isinstance(text, str) else text


def post(caller, kind, files, headers=None, **fields):
    return caller.client.post("/api/v1/imports", {"kind": kind, "file": uploads(files), **fields}, headers=headers)


def zipped(files, method=ZIP_DEFLATED):
    packed = BytesIO()
    with ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return packed.getvalue()


def workbook(*sheets):
    book, saved = Workbook(), BytesIO()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def message(number=1, sender="manager", **fields):
    return {
        "id": f"msg-{number:08x}",
        "from": sender,
        "type": "task_assign",
        "subject": f"Subject {number}",
        "content": f"Content {number}",
        "timestamp": f"2026-03-01T10:{number % 60:02}:00+00:00",
        "status": "unread",
        "processing_since": None,
        **fields,
    }


def request(number=1, **fields):
    """An entry of human.json."""
    asked = message(number, **{"to": "human", "type": "needs_confirm", "read": False, **fields})
    return {name: value for name, value in asked.items() if name not in ("status", "processing_since")}
