"""A short way for a well-formed tool call in the revisions before 2026-07-28.

For each of their requests the SDK sets up a session, with its streams and tasks, which costs a third as much as a send.
Whatever is at all unusual is left to it, so every error of the protocol is still its own.
"""

import logging
from dataclasses import dataclass

from mcp import types
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from portal.client.mcp import batches
from portal.client.mcp.api import Api
from portal.client.mcp.server import outcome_of
from portal.client.mcp.table import Dialect, Tool
from portal.client.rest import Json
from portal.web.asgi_types import Scope

log = logging.getLogger(__name__)
_JSON = "application/json"
_PARAMS = {"name", "arguments", "_meta"}


@dataclass(frozen=True)
class PlainCall:
    id: types.RequestId
    dialect: Dialect
    tool: Tool
    arguments: Json

    async def answer(self, api: Api) -> Json:
        envelope = {"jsonrpc": "2.0", "id": self.id}
        try:
            shown, text, failed = await outcome_of(self.dialect, api, self.tool, self.arguments)
        except Exception:
            log.exception("The tool %s failed", self.tool.name)
            return envelope | {"error": {"code": types.INTERNAL_ERROR, "message": "Internal server error"}}
        content = [{"type": "text", "text": text}]
        return envelope | {"result": {"content": content, "structuredContent": shown, "isError": failed}}


def plain_call(dialect: Dialect, scope: Scope, body: bytes) -> PlainCall | None:
    """For the whole body of a POST."""
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    if (
        len(headers) != len(scope["headers"])
        or headers.get(b"mcp-protocol-version", batches.REVISION) not in HANDSHAKE_PROTOCOL_VERSIONS
        or headers.get(b"content-type", "").partition(";")[0] != _JSON
        or _JSON not in map(str.strip, headers.get(b"accept", "").split(","))
    ):
        return None
    try:
        request = types.JSONRPCRequest.model_validate_json(body)
        if request.method != "tools/call" or not request.params or request.params.keys() - _PARAMS:
            return None
        params = types.CallToolRequestParams.model_validate(request.params)
    except ValueError:
        return None
    tool = next((tool for tool in dialect.tools if tool.name == params.name), None)
    return PlainCall(request.id, dialect, tool, params.arguments or {}) if tool else None
