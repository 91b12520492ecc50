"""Runs Django's synchronous handler for one ASGI request. These functions are called on pool threads."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import IO, Any
from urllib.parse import unquote_to_bytes

from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpResponseBase

from portal.web.asgi_types import Scope

_STREAM_BLOCK = 256 * 1024


@dataclass(slots=True)
class Reply:
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes = b""
    # A streamed response, which whoever sends it must close.
    stream: HttpResponseBase | None = None


def environ_for(scope: Scope, body: IO[bytes], size: int) -> dict[str, Any]:
    environ: dict[str, Any] = {}
    for raw_name, raw_value in scope["headers"]:
        if b"_" in raw_name:
            continue  # It would be taken for the header with a hyphen, which a proxy may vouch for.
        name = raw_name.decode("latin-1").upper().replace("-", "_")
        name = name if name == "CONTENT_TYPE" else f"HTTP_{name}"
        value = raw_value.decode("latin-1")
        environ[name] = f"{environ[name]}{'; ' if name == 'HTTP_COOKIE' else ','}{value}" if name in environ else value
    host, port = scope.get("server") or ("localhost", 80)
    # `path` has lost the bytes that are not UTF-8.
    path = unquote_to_bytes(scope["raw_path"]) if "raw_path" in scope else scope["path"].encode()
    return environ | {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": path.decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        # The real size, since a chunked request declares none and Django would read nothing.
        "CONTENT_LENGTH": str(size),
        "SERVER_NAME": host,
        "SERVER_PORT": str(port),
        "REMOTE_ADDR": (scope.get("client") or [""])[0],
        "wsgi.url_scheme": scope.get("scheme", "http"),
        "wsgi.input": body,
        "wsgi.errors": sys.stderr,
    }


def run(handler: WSGIHandler, environ: dict[str, Any]) -> Reply:
    reply = Reply(500, [])

    def start_response(status: str, headers: list[tuple[str, str]], exc_info: object = None) -> Any:
        reply.status = int(status[:3])
        reply.headers = [_encoded(name, value) for name, value in headers]

    environ["wsgi.input"].seek(0)
    response: Any = handler(dict(environ), start_response)
    if response.streaming:
        response.block_size = _STREAM_BLOCK
        reply.stream = response
    else:
        reply.body = response.content
        if not response.has_header("Content-Length"):
            reply.headers.append((b"content-length", b"%d" % len(reply.body)))
        response.close()
    return reply


@lru_cache(maxsize=64)
def _encoded(name: str, value: str) -> tuple[bytes, bytes]:
    """Each of thousands of waiters holds a reply, and they share its headers."""
    return name.encode("latin-1"), value.strip().encode("latin-1")


def next_block(blocks: Iterator[bytes]) -> bytes | None:
    return next(blocks, None)
