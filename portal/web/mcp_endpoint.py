"""MCP over streamable HTTP, in front of the portal's own ASGI application.

The SDK is loaded on the first call with a good token: it costs a second and tens of megabytes.
"""

import asyncio
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from importlib import import_module
from typing import Any

from portal import limits
from portal.client.errors import Refused
from portal.client.mcp import batches, table
from portal.client.rest import Json, Reply
from portal.errors import RequestTimeout
from portal.text.shortening import brief
from portal.web.asgi_types import App, Message, Receive, Scope, Send
from portal.web.bodies import next_part
from portal.web.mcp_in_process import InProcess
from portal.web.mcp_sites import require_own_site

_API = "portal.api"


class WithMcp:
    """`hosts` are the names that this portal is reached by."""

    def __init__(self, rest: App, *, hosts: Sequence[str]) -> None:
        self._rest = rest
        self._hosts = hosts
        self._dialects: dict[str, asyncio.Future[App]] = {}
        self._managers: list[asyncio.Task[None]] = []
        self._calls: dict[InProcess, tuple[bytes, object]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removesuffix("/")
        if path.startswith("/.well-known/") and ("/oauth-" in path or "/openid-" in path):
            # A client that finds no OAuth here uses the token that it was given.
            await _answer(send, Reply(404, {"content-type": "text/plain"}, b"Not found\n"))
        elif scope["type"] == "http" and (path == "/mcp" or path.startswith("/mcp/")):
            await self._serve(path.removeprefix("/mcp").removeprefix("/") or "portal", scope, receive, send)
        else:
            await self._rest(scope, receive, send)

    async def _serve(self, name: str, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            require_own_site(scope, self._hosts)
        except Refused as foreign:
            await _answer(send, _refusal(foreign.status, foreign.code, foreign.detail))
            return
        api = self._api_of(scope)
        if name not in table.DIALECTS:
            routes = ", ".join(f"/mcp/{known}" for known in table.DIALECTS)
            await _answer(send, _refusal(404, "not_found", f"MCP is served at /mcp, {routes}."))
        elif (name not in self._dialects or not api.authorization) and (refusal := await _turned_away(api)):
            await _answer(send, refusal)
        else:
            sdk = await self._sdk(name)
            try:
                first = await _read_ahead(receive)
            except RequestTimeout as late:
                reply = _refusal(late.status, late.code, late.detail)
                await _answer(send, Reply(reply.status, {**reply.headers, "connection": "close"}, reply.content))
                return
            # A request without this header is of the revision that had none.
            revision = dict(scope["headers"]).get(b"mcp-protocol-version", b"").decode("latin-1") or batches.REVISION
            if _is_whole(scope, first) and (batch := batches.batch_in(first.get("body", b""), revision)):
                await _answer(send, await _turned_away(api) or await self._serve_batch(sdk, scope, batch, receive))
            else:
                await self._serve_one(sdk, scope, api, _after(first, receive), send)

    def _api_of(self, scope: Scope) -> InProcess:
        return InProcess(self._rest, scope, dict(scope["headers"]).get(b"authorization", b""))

    async def _serve_one(self, sdk: App, scope: Scope, api: InProcess, receive: Receive, send: Send) -> None:
        with closing(_Exchange(api, receive, send)) as exchange:
            await sdk({**scope, _API: api}, exchange.receive, exchange.send)
        if api.accepted:
            self._cancel(api.authorization, exchange.body)

    async def _serve_batch(self, sdk: App, scope: Scope, batch: batches.Batch, receive: Receive) -> Reply:
        if batch.refusal:
            return _json(400, batch.refusal)
        gone = asyncio.ensure_future(receive())
        scope = {**scope, "headers": [header for header in scope["headers"] if header[0] != b"content-length"]}

        async def serve(message: Json) -> Reply:
            sent: list[Message] = []

            async def keep(part: Message) -> None:
                sent.append(part)

            first = {"type": "http.request", "body": json.dumps(message).encode()}
            await self._serve_one(sdk, scope, self._api_of(scope), _after(first, lambda: asyncio.shield(gone)), keep)
            content = b"".join(part.get("body", b"") for part in sent)
            return Reply(sent[0]["status"] if sent else 202, {"content-type": "application/json"}, content)

        try:
            replies = await asyncio.gather(*map(serve, batch.messages))
        finally:
            gone.cancel()
        if replies and all(reply.status >= 400 for reply in replies):
            return replies[0]  # A header was wrong, such as `Accept`.
        for message, reply in zip(batch.messages, replies, strict=True):
            if "id" in message and reply.content:
                batch.answers.append(batches.answer_to(message, reply))
        return _json(200, batch.answers) if batch.answers else Reply(202, {}, b"")

    async def _sdk(self, name: str) -> App:
        if name not in self._dialects:
            self._dialects[name] = asyncio.get_running_loop().create_future()
            self._managers.append(asyncio.create_task(self._manage(name)))
        return await asyncio.shield(self._dialects[name])

    async def _manage(self, name: str) -> None:
        """Runs one dialect's SDK server for as long as the process lives."""
        try:
            await asyncio.to_thread(import_module, "portal.web.mcp_plain_calls")
            from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

            from portal.client.mcp.server import build

            manager = StreamableHTTPSessionManager(
                build(table.load(name), self._api_for, local=False),
                json_response=True,
                stateless=True,
                max_request_body_size=limits.REQUEST_BYTES,
            )
        except Exception as error:
            self._dialects.pop(name).set_exception(error)
            return
        async with manager.run():
            self._dialects[name].set_result(self._with_plain_calls(table.load(name), manager.handle_request))
            await asyncio.Event().wait()

    def _with_plain_calls(self, dialect: table.Dialect, sdk: App) -> App:
        from portal.web.mcp_plain_calls import plain_call

        async def serve(scope: Scope, receive: Receive, send: Send) -> None:
            first = await receive()
            if _is_whole(scope, first) and (call := plain_call(dialect, scope, first.get("body", b""))):
                with self._calling(scope[_API], call.id) as api:
                    answer = await call.answer(api)
                await _answer(send, _json(200, answer))
            else:
                await sdk(scope, _after(first, receive), send)

        return serve

    def _api_for(self, ctx: Any) -> AbstractContextManager[InProcess]:
        return self._calling(ctx.request.scope[_API], ctx.request_id)

    @contextmanager
    def _calling(self, api: InProcess, request_id: object) -> Iterator[InProcess]:
        self._calls[api] = (api.authorization, request_id)
        try:
            yield api
        finally:
            del self._calls[api]

    def _cancel(self, authorization: bytes, body: bytes) -> None:
        """Clients before revision 2026-07-28 cancel by a second request, which a stateless SDK server drops."""
        with suppress(ValueError, RecursionError):
            match b"notifications/cancelled" in body and json.loads(body):
                case {"method": "notifications/cancelled", "params": {"requestId": request_id}}:
                    for api, call in self._calls.items():
                        if call == (authorization, request_id):
                            api.abandoned.set()


class _Exchange:
    """Stands between the SDK and one HTTP request, to notice a disconnect and to let no answer out unauthenticated."""

    def __init__(self, api: InProcess, receive: Receive, send: Send) -> None:
        self._api = api
        self._receive = receive
        self._send = send
        self._disconnect: asyncio.Future[Message] | None = None
        self._replaced = False
        # The start of a long answer, until its body shows whether it is an error that repeats what was sent.
        self._held: Message | None = None
        self.body = b""

    async def receive(self) -> Message:
        if self._disconnect:
            return await asyncio.shield(self._disconnect)
        message = await self._receive()
        self.body += message.get("body", b"")
        if not message.get("more_body"):
            self._disconnect = asyncio.ensure_future(self._receive())
            self._disconnect.add_done_callback(lambda _: self._api.abandoned.set())
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            refusal = await _turned_away(self._api)
            if not refusal and message["status"] == 413:
                detail = f"A call may be at most 1 MiB ({limits.REQUEST_BYTES:,} bytes). Use `portal files put PATH`."
                refusal = _refusal(413, "too_large", detail)
            if refusal:
                self._replaced = True
                await _answer(self._send, refusal)
            elif int(dict(message["headers"]).get(b"content-length", 0)) > limits.REFUSAL_BYTES:
                self._held = message
                return
        elif start := self._held:
            self._held = None
            if error := _error_in(message.get("body", b"")):
                self._replaced = True
                await _answer(self._send, _json(start["status"], brief(error)))
            else:
                await self._send(start)
        if not self._replaced:
            await self._send(message)

    def close(self) -> None:
        if self._disconnect:
            self._disconnect.cancel()


def _error_in(body: bytes) -> Json | None:
    with suppress(ValueError):
        if b'"error"' in body and "error" in (answer := json.loads(body)):
            return dict(answer)
    return None


async def _read_ahead(receive: Receive) -> Message:
    """The request's body as one message, or its start if it is over the limit."""
    body, began = bytearray(), time.monotonic()
    while (message := await next_part(receive, began=began, size=len(body)))["type"] == "http.request":
        body += message.get("body", b"")
        if not message.get("more_body") or len(body) > limits.REQUEST_BYTES:
            return {**message, "body": bytes(body)}
    return message


def _is_whole(scope: Scope, first: Message) -> bool:
    return scope["method"] == "POST" and len(first.get("body", b"")) <= limits.REQUEST_BYTES


def _after(first: Message, receive: Receive) -> Receive:
    unread = [first]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


async def _turned_away(api: InProcess) -> Reply | None:
    """A tool call has already shown its token to the API. For any other request, ask the API who this is."""
    if not api.accepted and not api.rejection:
        with suppress(Refused):
            await api.me()
    return api.rejection


def _refusal(status: int, code: str, detail: str) -> Reply:
    return _json(status, {"code": code, "detail": detail})


def _json(status: int, value: object) -> Reply:
    return Reply(status, {"content-type": "application/json"}, json.dumps(value).encode())


async def _answer(send: Send, reply: Reply) -> None:
    headers = {**reply.headers, "content-length": str(len(reply.content))}
    encoded = [(name.encode(), value.encode("latin-1")) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": reply.status, "headers": encoded})
    await send({"type": "http.response.body", "body": reply.content})
