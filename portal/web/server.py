"""The ASGI application: reads a request, runs Django on a small pool of threads, and holds those that wait.

Django's own ASGI handler starts a thread and a database connection for each request and keeps them while it waits.
"""

import asyncio
from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpResponse, HttpResponseRedirect

from portal import limits
from portal.api.errors import refusal_response
from portal.db import deferred, wakeups
from portal.errors import Refusal, RequestTimeout, Unavailable
from portal.monitoring import uptime
from portal.web import bodies, wsgi
from portal.web.asgi_types import Receive, Scope, Send
from portal.web.bodies import Gone
from portal.web.pools import Pool, Pools, caller_of
from portal.web.wait_state import ENVIRON_KEY, WaitState
from portal.web.waiters import waiters

_LINGER_SECONDS = 10
_OUTAGE_RETRY_SECONDS = 1


class Server:
    def __init__(self, handler: WSGIHandler) -> None:
        self._handler = handler
        self._pools = Pools()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
        elif scope["type"] == "http":
            await self._serve(scope, receive, send)

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        loop = asyncio.get_running_loop()
        listening = wakeups.listening(lambda topics: loop.call_soon_threadsafe(waiters.wake, topics))
        with listening, uptime.noting(), deferred.writing():
            await send({"type": "lifespan.startup.complete"})
            await receive()
        await send({"type": "lifespan.shutdown.complete"})

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        pool = self._pools.for_request(scope)
        body = SpooledTemporaryFile(limits.REQUEST_BYTES, dir=str(settings.PORTAL_HOME))  # noqa: SIM115
        limit, declared = bodies.ORDINARY, bodies.declared_size(scope)
        try:
            if declared is None or declared > limit.size:
                environ = wsgi.environ_for(scope, body, 0)
                limit = await self._pools.for_reading(scope).run(caller_of(environ), bodies.admit, environ)
            size = await bodies.read(receive, body, declared=declared, limit=limit)
            if size > limits.REQUEST_BYTES:
                pool = self._pools.uploads
            environ = wsgi.environ_for(scope, body, size)
            reply = await self._answer(pool, environ, receive)
        except Refusal as refusal:
            await _refuse(refusal, scope, receive, send)
            return
        except Gone:
            return
        finally:
            with suppress(OSError):  # On a full disk, closing tries the failed write again.
                body.close()
        await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
        if reply.stream and not await _stream(pool, caller_of(environ), reply.stream, receive, send):
            return
        await send({"type": "http.response.body", "body": reply.body})

    async def _answer(self, pool: Pool, environ: dict[str, Any], receive: Receive) -> wsgi.Reply:
        loop = asyncio.get_running_loop()
        started = loop.time()
        wait_state = environ[ENVIRON_KEY] = WaitState()
        # With the body read, the only message left to receive is the disconnect.
        gone = asyncio.ensure_future(receive())
        gone.add_done_callback(wait_state.end)
        woken_by: tuple[str, ...] = ()
        question = None
        try:
            while True:
                since = waiters.sequence
                waited_on, wait_state.topics = wait_state.topics, ()
                wait_state.runs += 1
                reply = await pool.run(caller_of(environ), wsgi.run, self._handler, environ)
                # A waiter outlasts a restart of the database: it is told only if its time runs out first.
                outage = reply.status == Unavailable.status and bool(waited_on)
                if outage:
                    wait_state.topics = waited_on
                if gone.done() and wait_state.topics:
                    raise Gone
                seconds = started + wait_state.seconds - loop.time()
                if not wait_state.topics or seconds <= 0 or waiters.closed:
                    return reply
                question = question or (*_question(environ), wait_state.began_with)
                woken_by = ()
                if outage:
                    seconds = min(seconds, _OUTAGE_RETRY_SECONDS)
                if await waiters.wait(wait_state.topics, question, since=since, seconds=seconds, gone=gone):
                    woken_by = wait_state.topics
                if gone.done():
                    raise Gone
                if waiters.closed:
                    return reply
        finally:
            wait_state.end()
            gone.cancel()
            waiters.wake_next(woken_by, question)


def _question(environ: dict[str, Any]) -> tuple[object, ...]:
    """Equal for waiters that would get the same answer."""
    body = environ["wsgi.input"]
    body.seek(0)
    return environ.get("HTTP_AUTHORIZATION"), environ["PATH_INFO"], environ["QUERY_STRING"], body.read()


async def _stream(pool: Pool, caller: Hashable, response: Any, receive: Receive, send: Send) -> bool:
    """Whether the client stayed to the end. A thread is borrowed for each block, so a slow reader holds none."""
    in_thread = partial(pool.run, caller)
    blocks = iter(response)
    # Sending to a closed connection does not fail, so this is the only sign of it.
    gone = asyncio.ensure_future(receive())
    try:
        while not gone.done() and (block := await in_thread(wsgi.next_block, blocks)) is not None:
            await send({"type": "http.response.body", "body": block, "more_body": True})
        return not gone.done()
    finally:
        gone.cancel()
        await in_thread(response.close)


async def _refuse(refusal: Refusal, scope: Scope, receive: Receive, send: Send) -> None:
    response: HttpResponse = refusal_response(refusal)
    if isinstance(refusal, bodies.LoggedOut) and b"text/html" in dict(scope["headers"]).get(b"accept", b""):
        response = HttpResponseRedirect(refusal.login)
    headers = [(name.encode(), value.encode()) for name, value in response.items()]
    headers.append((b"content-length", b"%d" % len(response.content)))
    is_stalled = isinstance(refusal, RequestTimeout)
    if is_stalled:
        headers.append((b"connection", b"close"))
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "body": response.content, "more_body": True})
    if not is_stalled and dict(scope["headers"]).get(b"connection", b"").lower() == b"close":
        # Closed at once, the connection would be reset under a client that reads only after it has sent everything.
        await bodies.discard(receive, seconds=_LINGER_SECONDS)
    await send({"type": "http.response.body"})
