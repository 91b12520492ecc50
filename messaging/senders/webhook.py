"""Webhooks, signed as the Standard Webhooks specification describes."""

import asyncio
import base64
import hmac
import json
import secrets
import ssl
import time
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.utils.translation import gettext as _

from messaging.models import Notification
from messaging.senders import failures, wording
from portal import __version__
from portal.errors import Invalid

if TYPE_CHECKING:
    import httpx

_SECRET_PREFIX = "whsec_"
# A refusal is short, and comes with its headers.
_ANSWER_BYTES, _ANSWER_SECONDS = 16 * 1024, 2


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def describe(url: str) -> str:
    """The URL as it may be shown. Refuses one that cannot work."""
    import httpx  # Here and in `_post`, so that an idle portal does not hold it.

    try:
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and 0 < (parsed.port or 1) < 2**16:
            return f"{parsed.scheme}://{parsed.netloc.decode()}/…"
    except (httpx.InvalidURL, ValueError):
        pass
    raise Invalid.field("url", _("A webhook needs a whole http or https URL, such as https://example.com/hook."))


def send(notification: Notification) -> None:
    content = json.dumps(_payload(notification), ensure_ascii=False).encode()
    delivery_id, timestamp = str(notification.delivery_id), str(int(time.time()))
    key = base64.b64decode(notification.channel.secret.removeprefix(_SECRET_PREFIX))
    signature = hmac.digest(key, f"{delivery_id}.{timestamp}.".encode() + content, "sha256")
    headers = {
        "Accept-Encoding": "identity",
        "Content-Type": "application/json",
        "User-Agent": f"agent-team-portal/{__version__}",
        "Webhook-Id": delivery_id,
        "Webhook-Timestamp": timestamp,
        "Webhook-Signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    # Not `asyncio.run`, which would wait past the timeout for a stuck name lookup.
    loop = asyncio.new_event_loop()
    try:
        loop.run_until_complete(_post(notification.channel.url, content, headers))
    finally:
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()


def _payload(notification: Notification) -> dict[str, object]:
    return {
        "id": str(notification.delivery_id),
        "event": notification.event,
        "project": notification.channel.project.address,
        "ref": notification.about,
        "title": notification.title,
        "text": f"{wording.subject(notification)}\n{wording.body(notification)}",
        "url": wording.link(notification),
        "data": notification.data,
        "created_at": notification.created_at.isoformat().replace("+00:00", "Z"),
    }


async def _post(url: str, content: bytes, headers: dict[str, str]) -> None:
    """Asynchronous for the sake of one deadline: httpx's own timeouts start again with every byte."""
    import httpx

    try:
        async with (
            httpx.AsyncClient(timeout=None, verify=_certificates()) as client,
            asyncio.timeout(settings.PORTAL_NOTIFY_SECONDS) as deadline,
            client.stream("POST", url, content=content, headers=headers) as response,
        ):
            if not response.is_success:
                raise failures.answered_http(response.status_code, response.headers.get("Retry-After", ""))
            deadline.reschedule(None)  # A body that never ends takes nothing away from a 2xx.
            if refusal := failures.refusal_in(await _beginning_of(response)):
                raise refusal
    except TimeoutError:
        raise failures.timed_out(settings.PORTAL_NOTIFY_SECONDS) from None
    except ssl.SSLError as error:
        raise failures.connection_failed(type(error).__name__) from None
    except httpx.HTTPError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise failures.untrusted_certificate() from None
        raise failures.connection_failed(type(error).__name__) from None


async def _beginning_of(response: "httpx.Response") -> bytes:
    import httpx

    read = b""
    with suppress(TimeoutError, ssl.SSLError, httpx.HTTPError):
        async with asyncio.timeout(min(_ANSWER_SECONDS, settings.PORTAL_NOTIFY_SECONDS / 2)):
            async for piece in response.aiter_raw():
                if len(read := read + piece) > _ANSWER_BYTES:
                    break
    return read


@cache
def _certificates() -> ssl.SSLContext:
    import httpx

    return httpx.create_ssl_context()
