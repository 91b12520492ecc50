"""The REST API for a tool call that arrived at /mcp: the same ASGI application, with no socket between."""

import asyncio
import io
from typing import IO
from urllib.parse import unquote

from portal.client.errors import Refused
from portal.client.mcp.api import Api
from portal.client.rest import Reply, Request
from portal.web.asgi_types import App, Message, Scope

_CANCELLED = "This wait was cancelled, and took nothing. Call again to go on waiting."


class InProcess(Api):
    """Every request carries the MCP request's own token, so the API alone authenticates it."""

    def __init__(self, rest: App, scope: Scope, authorization: bytes) -> None:
        self._rest = rest
        self._scope = scope
        self.authorization = authorization
        self.caller = hash(authorization)
        # Set when the MCP client disconnects or cancels. The API sees a disconnect, and a wait takes nothing.
        self.abandoned = asyncio.Event()
        self.accepted = False
        self.rejection: Reply | None = None

    def retry_key(self) -> dict[str, str]:
        return {}  # No answer is lost within a process.

    def require_caller(self) -> None:
        if self.abandoned.is_set():
            raise Refused("cancelled", _CANCELLED)

    async def send(self, request: Request, into: IO[bytes] | None = None) -> Reply:
        unread = [b"".join(request.body)]
        started: Message = {}
        content = io.BytesIO()

        async def receive() -> Message:
            if unread:
                return {"type": "http.request", "body": unread.pop()}
            await self.abandoned.wait()
            return {"type": "http.disconnect"}

        async def send(message: Message) -> None:
            if message["type"] == "http.response.start":
                started.update(message)
            else:
                (into if into is not None and started["status"] == 200 else content).write(message.get("body", b""))

        await self._rest(self._scope_for(request), receive, send)
        if not started:
            raise Refused("cancelled", _CANCELLED)
        headers = {name.decode().lower(): value.decode("latin-1") for name, value in started["headers"]}
        reply = Reply(started["status"], headers, content.getvalue())
        if reply.status == 401:
            self.rejection = reply
        elif reply.status < 300:
            self.accepted = True
        return reply

    def _scope_for(self, request: Request) -> Scope:
        path, _, query = request.target.partition("?")
        headers = [(name.lower().encode(), value.encode()) for name, value in request.headers.items()]
        return {
            "type": "http",
            "method": request.method,
            "path": unquote(path),
            "query_string": query.encode(),
            "headers": [*headers, (b"authorization", self.authorization)],
        } | {name: self._scope[name] for name in ("scheme", "server", "client") if name in self._scope}
