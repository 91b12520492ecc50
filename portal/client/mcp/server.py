"""Puts a table of tools behind the MCP SDK's low-level server, for either transport."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, redirect_stdout, suppress
from difflib import get_close_matches
from typing import Any, cast

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from portal import __version__, limits
from portal.client.errors import Refused
from portal.client.mcp.api import REPEAT_SECONDS, Api
from portal.client.mcp.batches import Lines
from portal.client.mcp.fitting import fitted
from portal.client.mcp.table import Dialect, Tool
from portal.client.rest import Json
from portal.text.shortening import brief

_REPEATED = f"You made this same call in the last {REPEAT_SECONDS} s. This is its result; nothing new was made."
# A program that gets no list in time has no tools for its whole session.
_LISTING_SECONDS = 3


def build(
    dialect: Dialect, api_for: Callable[[ServerRequestContext], AbstractContextManager[Api]], *, local: bool
) -> Server:
    """`local` says that the server runs on the agent's own machine."""

    async def list_tools(ctx: ServerRequestContext, params: Any) -> types.ListToolsResult:
        tools = dialect.tools
        # With no word on who the caller is, all are offered, and each call says what is wrong.
        with suppress(Refused, TimeoutError), api_for(ctx) as api:
            async with asyncio.timeout(_LISTING_SECONDS if local else None):
                tools = await _offered(dialect, api)
        return types.ListToolsResult.model_validate({"tools": [tool.listing(local=local) for tool in tools]})

    async def call_tool(ctx: ServerRequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
        tool = _named(dialect, params.name)
        try:
            with api_for(ctx) as api:
                shown, text, failed = await outcome_of(dialect, api, tool, params.arguments or {})
        except Refused as refusal:  # There is no API to call, as with no token.
            shown, text, failed = _refusal(dialect, refusal)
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


async def serve_stdio(server: Server) -> None:
    reading = await anyio.open_file(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False)
    writing = await anyio.open_file(sys.stdout.fileno(), "w", encoding="utf-8", newline="\n", closefd=False)
    lines = cast("anyio.AsyncFile[str]", Lines(reading, writing))
    with redirect_stdout(sys.stderr):
        async with stdio_server(lines, lines) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())


def _named(dialect: Dialect, name: str) -> Tool:
    """In every revision of MCP, an unknown tool is an error of the protocol and not of a tool."""
    tools = {tool.name: tool for tool in dialect.tools}
    if name in tools:
        return tools[name]
    name = name[: limits.NAME_CHARS]
    near = get_close_matches(name, tools)
    advice = f"Did you mean {near[0]}?" if near else f"The tools are: {', '.join(tools)}."
    data = {"code": "unknown_tool", "suggestions": near}
    raise MCPError(code=types.INVALID_PARAMS, message=f"Unknown tool: {name}. {advice}", data=data)


async def outcome_of(dialect: Dialect, api: Api, tool: Tool, arguments: Json) -> tuple[Json, str, bool]:
    """The result or the refusal, its text, and whether it is a refusal."""
    try:
        return *fitted(await call(dialect, api, tool, arguments), dialect.read_on), False
    except Refused as refusal:
        return _refusal(dialect, refusal)


def _refusal(dialect: Dialect, refusal: Refused) -> tuple[Json, str, bool]:
    return *fitted(brief(refusal.as_json()), dialect.read_on), True


async def call(dialect: Dialect, api: Api, tool: Tool, arguments: Json) -> Json:
    if dialect.checks_offer and tool.offered and not tool.offered(await api.me()):
        names = [offered.name for offered in await _offered(dialect, api)]
        detail = f"You have no tool `{tool.name}`. Yours are: {', '.join(names)}."
        raise Refused("unknown_tool", detail, extra={"suggestions": get_close_matches(tool.name, names)})
    result = await tool.run(api, **tool.read(arguments))
    return result | {"repeated": _REPEATED} if api.repeated else result


async def _offered(dialect: Dialect, api: Api) -> list[Tool]:
    me = await api.me()
    return [tool for tool in dialect.tools if tool.offered is None or tool.offered(me)]
