"""Puts a table of tools behind the MCP SDK's low-level server, for either transport."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from difflib import get_close_matches
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from portal import __version__, limits
from portal.client.errors import Refused
from portal.client.mcp.api import REPEAT_SECONDS, Api
from portal.client.mcp.fitting import fitted
from portal.client.mcp.table import Dialect, Tool
from portal.client.rest import Json

_REPEATED = f"You made this same call in the last {REPEAT_SECONDS} s. This is its result; nothing new was made."


def build(dialect: Dialect, api_for: Callable[[ServerRequestContext], AbstractContextManager[Api]]) -> Server:
    async def list_tools(ctx: ServerRequestContext, params: Any) -> types.ListToolsResult:
        try:
            with api_for(ctx) as api:
                tools = [tool.listing(local=api.folder is not None) for tool in await _offered(dialect, api)]
        except Refused as refusal:
            raise MCPError(code=types.INTERNAL_ERROR, message=f"{refusal.code}: {refusal.detail}") from None
        return types.ListToolsResult.model_validate({"tools": tools})

    async def call_tool(ctx: ServerRequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
        failed = False
        try:
            with api_for(ctx) as api:
                result = await call(dialect, api, params.name, params.arguments or {})
        except Refused as refusal:
            result, failed = refusal.as_json(), True
        shown, text = fitted(result, dialect.read_on)
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=shown, is_error=failed)

    server = Server(
        dialect.name,
        version=__version__,
        instructions=dialect.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        # No argument travels in a header. Without this the SDK would list the tools again for every call.
        get_tool_input_schema=lambda name: None,
    )
    server.middleware.clear()  # Tracing, which nothing here collects.
    return server


async def call(dialect: Dialect, api: Api, name: str, arguments: Json) -> Json:
    tool = next((tool for tool in dialect.tools if tool.name == name), None)
    if tool is None or (dialect.checks_offer and tool.offered and not tool.offered(await api.me())):
        names = [tool.name for tool in await _offered(dialect, api)]
        name = name[: limits.NAME_CHARS]
        detail = f"You have no tool `{name}`. Yours are: {', '.join(names)}."
        raise Refused("unknown_tool", detail, extra={"suggestions": get_close_matches(name, names)})
    result = await tool.run(api, **tool.read(arguments))
    return result | {"repeated": _REPEATED} if api.repeated else result


async def _offered(dialect: Dialect, api: Api) -> list[Tool]:
    me = await api.me()
    return [tool for tool in dialect.tools if tool.offered is None or tool.offered(me)]
