"""Reads a request's body into a spool, within the limit of its route.

Every route takes 1 MiB. One that takes more says so with `takes_body`, and only from a caller who is signed in.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from tempfile import SpooledTemporaryFile
from typing import Any, TypeVar

from django.conf import settings
from django.contrib.auth import get_user
from django.core.handlers.wsgi import WSGIRequest
from django.db import DatabaseError, InterfaceError, close_old_connections
from django.urls import Resolver404, resolve, reverse
from rest_framework.request import Request

from portal import limits
from portal.api.authentication import TokenAuthentication
from portal.errors import DiskUnavailable, RequestTimeout, TooLarge, Unauthenticated, Unavailable
from portal.web.asgi_types import Message, Receive, Scope

View = TypeVar("View")

log = logging.getLogger(__name__)
_OPENING_BYTES = 4096


class Gone(Exception):
    """The client hung up."""


class LoggedOut(Unauthenticated):
    """A browser is sent to the `login` page, which leads back to the form."""

    def __init__(self, login: str) -> None:
        super().__init__("Sign in to the admin, then send the file again.")
        self.login = login


@dataclass(frozen=True, slots=True)
class BodyLimit:
    size: int
    refusal: str
    # Given how the body opens, a tighter limit, or None if that does not tell.
    narrow: Callable[[bytes], int | None] | None = None


ORDINARY = BodyLimit(
    limits.REQUEST_BYTES,
    f"A request may be at most 1 MiB ({limits.REQUEST_BYTES:,} bytes). Send long text as an attachment.",
)


def takes_body(
    size: int, *, refusal: str, narrow: Callable[[bytes], int | None] | None = None
) -> Callable[[View], View]:
    """Raises the limit of an API view class or an admin view function. `refusal` is the detail of its 413."""

    def decorate(view: View) -> View:
        view.body_limit = BodyLimit(size, refusal, narrow)  # type: ignore[attr-defined]
        return view

    return decorate


def declared_size(scope: Scope) -> int | None:
    """None for a chunked request."""
    headers = dict(scope["headers"])
    return None if b"transfer-encoding" in headers else int(headers.get(b"content-length", 0))


def admit(environ: dict[str, Any]) -> BodyLimit:
    """The limit for this request, judged by its headers alone. It uses the database, so call it on a pool thread."""
    request = WSGIRequest(environ)
    for_agents = request.path_info.startswith("/api/")
    try:
        view = resolve(request.path_info.removesuffix("/") if for_agents else request.path_info).func
    except Resolver404:
        return ORDINARY
    limit: BodyLimit = getattr(getattr(view, "view_class", view), "body_limit", ORDINARY)
    if limit is ORDINARY or request.method != "POST":
        return ORDINARY
    close_old_connections()
    try:
        TokenAuthentication().authenticate(Request(request)) if for_agents else _require_staff(request)
    except (DatabaseError, InterfaceError) as error:
        log.error("The database is unavailable: %s", error)
        raise Unavailable("The portal cannot use its database just now. Try again.", retry_after=2) from error
    return limit


def _require_staff(request: WSGIRequest) -> None:
    sessions = import_module(settings.SESSION_ENGINE)
    request.session = sessions.SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    if not get_user(request).is_staff:
        page = request.headers.get("Referer") or reverse("admin:index")  # The login page checks where it leads.
        raise LoggedOut(reverse("admin:login", query={"next": page}))


async def read(receive: Receive, body: SpooledTemporaryFile, *, declared: int | None, limit: BodyLimit) -> int:
    """Returns the size. A large body goes to disk, on a thread that is borrowed for one block at a time."""
    size, most, opening = 0, limit.size, b""
    began = time.monotonic()
    while max(size, declared or 0) <= most:
        message = await next_part(receive, began=began, size=size)
        if message["type"] == "http.disconnect":
            raise Gone
        block = message.get("body", b"")
        size += len(block)
        if limit.narrow and len(opening) < _OPENING_BYTES:
            opening += block[:_OPENING_BYTES]
            most = min(most, limit.narrow(opening) or most)
        if size > most:
            break
        if limit is ORDINARY:
            body.write(block)
        else:
            await asyncio.to_thread(_write_through, body, block)
        if not message.get("more_body"):
            return size
    raise TooLarge(limit.refusal)


async def next_part(receive: Receive, *, began: float, size: int) -> Message:
    """Of a body of which `size` bytes have come since `began`. One that stalls or only trickles is refused."""
    behind = max(time.monotonic() - began - size / limits.SLOWEST_BYTES_PER_SECOND, 0)
    try:
        async with asyncio.timeout(limits.STALL_SECONDS - behind):
            return await receive()
    except TimeoutError:
        raise RequestTimeout("The request's body stopped arriving, and nothing was done. Send it again.") from None


def _write_through(body: SpooledTemporaryFile, block: bytes) -> None:
    try:
        body.rollover()
        body.write(block)
        body.flush()
    except OSError as error:
        log.error("Cannot spool an upload: %s", error)
        raise DiskUnavailable(error) from error


async def discard(receive: Receive, *, seconds: float) -> None:
    """Let the rest of a refused body go by, for a while."""
    try:
        async with asyncio.timeout(seconds):
            while (await receive()).get("more_body"):
                pass
    except TimeoutError:
        return
