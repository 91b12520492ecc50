"""Requests that the MCP dialects share."""

from portal.client.errors import Refused
from portal.client.mcp.api import Api
from portal.client.rest import Json, path_of
from portal.refs import Kind


async def if_visible(api: Api, path: str) -> Json | None:
    try:
        return await api.get(path)
    except Refused as refusal:
        if refusal.code != "not_found":
            raise
        return None


async def finish(api: Api, letter: Json) -> Json:
    return await api.post(path_of(Kind.LETTER, letter["id"], "done"), attempt=letter["attempt"])
