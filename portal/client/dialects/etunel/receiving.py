"""`etunel_receive_message`. A message that asks for something stays claimed until that is done."""

from contextlib import suppress

from portal.client.dialects import terms
from portal.client.dialects.etunel import files, messages
from portal.client.dialects.etunel.task_messages import finish_task_messages, take_task
from portal.client.dialects.lookups import finish, if_visible
from portal.client.errors import Refused
from portal.client.mcp import pages
from portal.client.mcp.api import Api
from portal.client.mcp.waiting import Wait
from portal.client.rest import Json, path_of
from portal.refs import Kind

_REMINDERS = 20


async def receive_message(
    api: Api, wait: float, message_id: str | None = None, field: str | None = None, offset: int = 0
) -> Json:
    me = await api.me()
    if offset < 0 or ((field or offset) and not message_id):
        raise Refused("invalid", "To read on, give the `message_id` and an `offset` of 0 or more.")
    if message_id:
        letter = await _fetch(api, message_id)
    else:
        # Tasks and reports come as messages too, so there is no other kind of work to end this wait.
        claim = await Wait(api, wait).claim("letters", limit=1, lease_seconds=terms.LEASE_SECONDS)
        if not claim["results"]:
            return await _nothing_new(api) | terms.if_paused(claim)
        [letter] = claim["results"]
    try:
        message = await _open(api, letter, me)
    except Refused as refusal:
        # The letter is claimed by now, so no later call would bring it up.
        advice = f'Call again with message_id="{letter["ref"]}".'
        raise Refused(refusal.code, f"{refusal.detail} {advice}", extra={"message_id": letter["ref"]}) from None
    if field or offset:
        return pages.of_field(message | {"ref": letter["ref"]}, field, offset)
    return {"id": letter["ref"]} | message


async def _fetch(api: Api, message_id: str) -> Json:
    letter = await api.get(path_of(Kind.LETTER, message_id))
    if letter["status"] == "unread":
        claim = await api.post("inbox/claim", only=[letter["id"]], lease_seconds=terms.LEASE_SECONDS)
        return next(iter(claim["results"]), letter)
    return letter


async def _open(api: Api, letter: Json, me: Json) -> Json:
    event = terms.board_event(letter)
    task = (await if_visible(api, path_of(Kind.TASK, letter["task"])) if event else None) or {}
    mine = letter["to"] == me["address"]
    if me["is_lead"]:
        message, stays = _for_the_hub(letter, task, me)
    else:
        message, stays = await _for_a_member(api, letter, task, me)
    message["attachments"] = await files.received(api, message["attachments"])
    if mine and not stays and letter["status"] == "in_progress":
        # Unfinished, it only comes again. The agent must get it now all the same.
        with suppress(Refused):
            await finish(api, letter)
            if task and task.get("holder") != me["address"] and not task.get("ready") and not me["is_lead"]:
                await finish_task_messages(api, task["id"])
    return message


def _for_the_hub(letter: Json, task: Json, me: Json) -> tuple[Json, bool]:
    """The message, and whether it waits to be settled."""
    if report := messages.report_in(letter, task):
        return messages.of_report(letter, task, report, me), True
    if terms.board_event(letter) in ("created", "ready") and "title" in task:
        note = f"{task['ref']} was given to your team. The hub has no tool to hand it in, so it was not claimed."
        return messages.of_task(letter, task, me) | {"note": note}, True
    # An agent may give its letter any type.
    is_verdict = (letter["authority"], letter["type"]) == ("human", "decision")
    return messages.of_letter(letter, me), letter["authority"] != "system" and not is_verdict


async def _for_a_member(api: Api, letter: Json, task: Json, me: Json) -> tuple[Json, bool]:
    """The message, and whether it gives a task that has yet to be handed in."""
    workable = task.get("ready") or task.get("holder") == me["address"]
    if terms.board_event(letter) not in messages.GIVING or not workable:
        return messages.of_letter(letter, me), False
    note = f'End it with etunel_complete_task or etunel_report_blocked, and message_id="{letter["ref"]}".'
    if task["ready"]:
        try:
            task = await take_task(api, task)
        except Refused as refusal:
            note = f"It could not be claimed for you: {refusal.detail} Receive this message again before you start."
    return messages.of_task(letter, task, me) | {"note": note}, True


async def _nothing_new(api: Api) -> Json:
    """Names what a restart or a lost answer may have made the agent forget."""
    unfinished = (await api.get("letters", status="in_progress", limit=_REMINDERS))["results"]
    last = (await api.get("letters", status="done", limit=1))["results"]
    return {
        "message_id": None,
        "unfinished": [letter["ref"] for letter in reversed(unfinished)],
        "last_finished": last[0]["ref"] if last else None,
        "note": "No new message. Any of these can be received again by its message_id.",
    }
