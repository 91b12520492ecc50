"""What the hub does: give tasks, answer, settle and review."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from portal.client.dialects import terms
from portal.client.dialects.etunel import files, messages
from portal.client.dialects.etunel.task_messages import task_named
from portal.client.dialects.lookups import finish
from portal.client.errors import Refused
from portal.client.mcp.api import Api
from portal.client.rest import Json, path_of
from portal.refs import Kind

_ONLINE = timedelta(minutes=5)
_TITLE_CHARS = 120
_TEXT_FIELD = {"accept": "feedback", "return": "feedback", "unblock": "note", "cancel": "reason"}
ACTIONS = list(_TEXT_FIELD)


async def list_roles(api: Api) -> Json:
    project = await api.get(f"projects/{(await api.me())['project']}")
    return {"roles": [_role(role) for role in project["roles"] if not role["archived"]]}


def _role(role: Json) -> Json:
    seen = role["last_seen_at"]
    online = seen and datetime.now(UTC) - datetime.fromisoformat(seen) < _ONLINE
    return {
        "role": role["name"],
        "display_name": role["display_name"] or role["name"],
        "description": role["description"],
        "is_hub": role["is_lead"],
        "presence": "online" if online else "offline",
        "last_seen_at": seen,
    }


async def send_to_role(
    api: Api, role: str, kind: str, text: str, attachment_paths: Sequence[str] = (), correlation_id: str | None = None
) -> Json:
    if not text.strip():
        raise Refused("invalid", "text: This cannot be empty.")
    to = terms.full_address(role, (await api.me())["project"])
    answered = await api.get(path_of(Kind.LETTER, correlation_id)) if correlation_id else None
    attachments = await files.uploaded(api, attachment_paths)
    if kind == "task":
        note = {"note": f"A task settles nothing: {answered['ref']} is as it was."} if answered else {}
        return await _give_task(api, to, text, attachments) | note
    fields = {"to": to, "type": kind, "body": text, "attachments": attachments}
    if answered is None:
        letter = await api.create("letters", **fields)
    elif await _reported_by(api, answered, to):
        # The portal wrote the letter that carries a report, and only a reply to its sender settles it in one step.
        letter = await api.create("letters", in_reply_to=answered["id"], **fields)
        await finish(api, answered)
    else:
        settling = {"in_reply_to": answered["id"], "settle": True, "attempt": answered["attempt"]}
        letter = await api.create("letters", **settling, **fields)
    sent = {"message_id": letter["ref"], "settled": answered["ref"] if answered else None}
    return sent | terms.stamps(letter) | terms.if_held(letter)


async def _reported_by(api: Api, letter: Json, address: str) -> bool:
    if not terms.board_event(letter):
        return False
    task = await api.get(path_of(Kind.TASK, letter["task"]))
    author = (messages.report_in(letter, task) or {}).get("from") or task.get("last_holder") or ""
    return terms.folded(author) == terms.folded(address)


async def _give_task(api: Api, assignee: str, text: str, attachments: list[str]) -> Json:
    title = text.lstrip()[:_TITLE_CHARS].splitlines()[0].rstrip()
    task = await api.create("tasks", title=title, description=text, assignee=assignee, attachments=attachments)
    told = [letter["ref"] async for letter in api.each("task-letters", task=task["id"])]
    return {"message_id": told[-1] if told else task["ref"], "task": task["ref"], "task_status": task["status"]}


async def complete_coordination(api: Api, message_id: str) -> Json:
    letter = await finish(api, await api.get(path_of(Kind.LETTER, message_id)))
    settled = {"message_id": letter["ref"], "settled": True} | terms.stamps(letter)
    if letter["task_status"] in ("submitted", "blocked"):
        task = Kind.TASK.ref(letter["task"])
        settled["note"] = f"{task} is still {letter['task_status']}. Move it on with etunel_review_task."
    return settled


async def review_task(api: Api, message_id: str, action: str, text: str | None = None) -> Json:
    if action == "return" and not text:
        raise Refused("invalid", "text: Say what is missing or wrong.")
    task, letter = await task_named(api, message_id)
    report = letter and messages.report_in(letter, task)
    # A verdict on one report must not fall on a later one that the hub has not read.
    attempt = report["attempt"] if report and action in ("accept", "return") else None
    fields = {_TEXT_FIELD[action]: text, "finish_notices": action in ("accept", "return") or None}
    task = await api.post(path_of(Kind.TASK, task["id"], action), attempt=attempt, **fields)
    if letter and terms.board_event(letter):
        # The verdict stands. A report that is left unsettled only comes again.
        with suppress(Refused):
            await finish(api, letter)
    return {"task": task["ref"], "task_status": task["status"]}
