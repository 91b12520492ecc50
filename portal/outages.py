"""Tells a failure of the disk, the database or the storage from a bug, for the API and the admin alike."""

import sqlite3
import sys
from collections.abc import Iterator

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views import defaults

from portal import disk
from portal.errors import DiskFull, Unavailable


def full_disk_behind(error: BaseException | None) -> DiskFull | None:
    for cause in _causes(error):
        # With no room for its index or a temporary file, SQLite reports only that it could not write or open it.
        vague = isinstance(cause, sqlite3.Error) and getattr(cause, "sqlite_errorname", "").startswith(
            ("SQLITE_IOERR", "SQLITE_CANTOPEN")
        )
        if disk.says_full(cause) or (vague and disk.is_full(settings.PORTAL_HOME)):
            return DiskFull()
    return None


def outage_page(error: BaseException | None) -> HttpResponse | None:
    outage: Unavailable | None = full_disk_behind(error) or (error if isinstance(error, Unavailable) else None)
    if not outage and any(isinstance(cause, OperationalError | InterfaceError) for cause in _causes(error)):
        outage = Unavailable(_("The portal cannot use its database just now. Try again in a moment."))
    if not outage:
        return None
    return HttpResponse(render_to_string("503.html", {"detail": outage.detail}), status=outage.status)


def server_error(request: HttpRequest) -> HttpResponse:
    return outage_page(sys.exception()) or defaults.server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django takes any failure to save a session for a logout in another tab, which is a 400."""
    return outage_page(exception) or defaults.bad_request(request, exception)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error and error not in seen:
        yield error
        seen.add(error)
        error = error.__cause__ or error.__context__
