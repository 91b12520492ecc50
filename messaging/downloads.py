"""The one way that a file's content leaves the portal, for agents and for people."""

import logging

from django.http import FileResponse
from django.utils.translation import gettext as _

from messaging.models import File
from messaging.storage import open_content
from portal.errors import NotFound

log = logging.getLogger(__name__)


def download(file: File) -> FileResponse:
    """Never something that a browser would show or run, whatever the name or the content."""
    if (content := open_content(file.sha256)) is None:
        log.error("The content of %s is missing from the storage", file.ref)
        message = _("The content of %(ref)s is no longer in the portal's storage. Have it uploaded again.")
        raise NotFound(message % {"ref": file.ref})
    return FileResponse(
        content,
        as_attachment=True,
        filename=file.name,
        content_type="application/octet-stream",
        headers={
            "X-Content-Type-Options": "nosniff",
            "Content-Security-Policy": "default-src 'none'; sandbox",
            "Cache-Control": "no-store",
            "ETag": f'"{file.sha256}"',
        },
    )
