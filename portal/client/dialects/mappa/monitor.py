"""`inbox_monitor`. It finishes what it returns, so it takes only as many letters as one result can show."""

from contextlib import suppress

from portal.client.dialects import terms
from portal.client.dialects.lookups import finish
from portal.client.dialects.mappa.sending import require_own_project
from portal.client.errors import Refused
from portal.client.mcp.api import Api
from portal.client.mcp.fitting import RESULT_CHARS, as_text, weight
from portal.client.rest import Json

# What is left once the list of new ids and the note have their place.
_ROOM = RESULT_CHARS - 3000
_PREVIEW_CHARS = 300


async def inbox_monitor(api: Api, project: str, limit: int) -> Json:
    me = await require_own_project(api, "project", project)
    if limit < 1:
        raise Refused("invalid", "limit: This must be 1 or more.")
    # A claimed letter was left by a call that broke off before it could finish it.
    waiting = await _latest(api, "in_progress", limit + 1)
    waiting += [] if me["paused"] else await _latest(api, "unread", limit + 1)
    waiting.sort(key=lambda letter: -letter["id"])
    earlier = await _latest(api, "done", limit)

    rows: dict[int, Json] = {}
    for letter in waiting[:limit]:
        row = _row(letter) if rows else _row_within(letter, _ROOM)
        if _size(*rows.values(), row) > _ROOM:
            break
        rows[letter["id"]] = row
    more = len(waiting) > len(rows)
    taken = await _take(api, waiting[: len(rows)])
    rows = {letter["id"]: rows[letter["id"]] for letter in taken}
    new = [letter["ref"] for letter in taken]

    shown = [letter for letter in earlier if letter["id"] not in rows][: limit - len(rows)]
    for place, letter in enumerate(shown):
        room = _ROOM - _size(*rows.values())
        row = _row_within(letter, room - 2 * _PREVIEW_CHARS * (len(shown) - place - 1))
        if _size(row) > room:
            break
        rows[letter["id"]] = row
    note = {"note": "More new letters are waiting. Call again."} if more else {}
    return {"rows": [rows[number] for number in sorted(rows, reverse=True)], "new": new, **note, **terms.if_paused(me)}


async def _latest(api: Api, status: str, limit: int) -> list[Json]:
    return list((await api.get("letters", status=status, limit=limit))["results"])


async def _take(api: Api, letters: list[Json]) -> list[Json]:
    taken = [letter for letter in letters if letter["status"] == "in_progress"]
    if unread := [letter["id"] for letter in letters if letter["status"] == "unread"]:
        claim = await api.post("inbox/claim", only=unread, limit=len(unread), lease_seconds=terms.LEASE_SECONDS)
        taken += claim["results"]
    for letter in taken:
        # Those finished already must reach the agent. One that is not finished comes again with the next call.
        with suppress(Refused):
            await finish(api, letter)
    return sorted(taken, key=lambda letter: -letter["id"])


def _row(letter: Json, chars: int | None = None) -> Json:
    ref, body = letter["ref"], letter["body"]
    stamps = terms.stamps(letter)
    if "cites" in stamps:
        stamps["cites"] = [cited["ref"] for cited in stamps["cites"] if cited["status"] == "approved"]
    if chars is not None:
        how = f'read on with entity_get(id="{ref}", field="body", offset={chars})'
        body = f"{body[:chars]}\n[cut: {len(body) - chars} more characters; {how}]"
    return {"id": ref, "slug": ref, "body": body, **stamps}


def _row_within(letter: Json, room: int) -> Json:
    row, chars = _row(letter), min(len(letter["body"]), max(room, _PREVIEW_CHARS + 1))
    while _size(row) > room and chars > _PREVIEW_CHARS:
        chars = max(chars * 9 // 10, _PREVIEW_CHARS)
        row = _row(letter, chars)
    return row


def _size(*rows: Json) -> int:
    return weight(as_text(rows))
