"""MCP as it is on the wire, and what the tests of its tools share."""

import asyncio

import httpx
import pytest

both_transports = pytest.mark.parametrize("transport", ["http", "stdio"])
both_revisions = pytest.mark.parametrize("mode", ["auto", "legacy"])


def message(method, params=None, id=1):
    numbered = {} if method.startswith("notifications/") else {"id": id}
    return {"jsonrpc": "2.0", "method": method, "params": params or {}} | numbered


def post(portal, token, body, path="/mcp", **headers):
    headers = {"Accept": "application/json, text/event-stream"} | headers
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.post(portal.url + path, json=body, headers=headers, timeout=60, trust_env=False, verify=False)


def rpc(portal, token, method, params=None, path="/mcp", **headers):
    return post(portal, token, message(method, params), path, **headers)


def calling(name, /, **arguments):
    return {"name": name, "arguments": arguments}


async def until(condition):
    async with asyncio.timeout(60):
        while not (result := condition()):
            await asyncio.sleep(0.05)
    return result
