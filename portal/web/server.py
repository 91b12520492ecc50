"""The ASGI application: reads a request, runs Django on a small pool of threads, and parks those that wait.

Django's own ASGI handler starts a thread and a database connection for each request and keeps them while it waits.
"""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

from portal import limits, wakeups
from portal.errors import Refusal, TooLarge
from portal.web import wsgi
from portal.web.asgi_types import Receive, Scope, Send
from portal.web.parking import parking
from portal.web.visit import ENVIRON_KEY, Visit


class Gone(Exception):
    """The client hung up."""


class Server:
    def __init__(self, handler: WSGIHandler) -> None:
        self._handler = handler
        # Two pools, so that a slow page or a password check never keeps an agent waiting.
        self._api_threads = ThreadPoolExecutor(4, "api")
        self._page_threads = ThreadPoolExecutor(2, "pages")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
        elif scope["type"] == "http":
            await self._serve(scope, receive, send)

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        loop = asyncio.get_running_loop()
        with wakeups.listening(lambda bells: loop.call_soon_threadsafe(parking.ring, bells)):
            await send({"type": "lifespan.startup.complete"})
            await receive()
        await send({"type": "lifespan.shutdown.complete"})

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        threads = self._api_threads if scope["path"].startswith("/api/") else self._page_threads
        with SpooledTemporaryFile(limits.REQUEST_BYTES, dir=settings.PORTAL_HOME) as body:
            try:
                size = await _read_body(scope, receive, body)
                reply = await self._answer(threads, wsgi.environ_for(scope, body, size), receive)
            except Refusal as refusal:
                reply = _refuse(refusal)
            except Gone:
                return
        await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
        if reply.stream:
            await _stream(threads, reply.stream, send)
        await send({"type": "http.response.body", "body": reply.body})

    async def _answer(self, threads: ThreadPoolExecutor, environ: dict[str, Any], receive: Receive) -> wsgi.Reply:
        loop = asyncio.get_running_loop()
        started = loop.time()
        visit = environ[ENVIRON_KEY] = Visit()
        # With the body read, the only message left to receive is the disconnect.
        gone = asyncio.ensure_future(receive())
        gone.add_done_callback(lambda _: setattr(visit, "gone", True))
        woken_by: tuple[str, ...] = ()
        question = None
        try:
            while True:
                since = parking.sequence
                visit.bells = ()
                visit.runs += 1
                reply = await loop.run_in_executor(threads, wsgi.run, self._handler, environ)
                if gone.done() and visit.bells:
                    raise Gone
                seconds = started + visit.seconds - loop.time()
                if not visit.bells or seconds <= 0 or parking.closed:
                    return reply
                question = question or _question(environ)
                woken_by = ()
                if await parking.rest(visit.bells, question, since=since, seconds=seconds, gone=gone):
                    woken_by = visit.bells
                if gone.done():
                    raise Gone
                if parking.closed:
                    return reply
        finally:
            visit.gone = True
            gone.cancel()
            parking.wake_next(woken_by, question)


async def _read_body(scope: Scope, receive: Receive, body: IO[bytes]) -> int:
    limit = limits.REQUEST_BYTES
    size = 0
    declared = next((int(value) for name, value in scope["headers"] if name == b"content-length"), 0)
    while max(size, declared) <= limit:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Gone
        size += body.write(message.get("body", b""))
        if size <= limit and not message.get("more_body"):
            return size
    raise TooLarge(f"A request may be at most 1 MiB ({limit:,} bytes). Send long text as an attachment.")


def _question(environ: dict[str, Any]) -> tuple[object, ...]:
    """Equal for waiters that would get the same answer."""
    body = environ["wsgi.input"]
    body.seek(0)
    return environ.get("HTTP_AUTHORIZATION"), environ["PATH_INFO"], environ["QUERY_STRING"], body.read()


async def _stream(threads: ThreadPoolExecutor, response: Any, send: Send) -> None:
    """A thread is borrowed for each block, not for the whole download, so a slow reader holds none."""
    in_thread = partial(asyncio.get_running_loop().run_in_executor, threads)
    blocks = iter(response)
    try:
        while (block := await in_thread(wsgi.next_block, blocks)) is not None:
            await send({"type": "http.response.body", "body": block, "more_body": True})
    finally:
        await in_thread(response.close)


def _refuse(refusal: Refusal) -> wsgi.Reply:
    body = json.dumps(refusal.as_json()).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    return wsgi.Reply(refusal.status, headers, body)
