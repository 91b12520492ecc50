"""Etunel names a task by a message about it. The letter holds that link, so it outlasts any restart."""

from portal.client.dialects import terms
from portal.client.dialects.lookups import finish, if_visible
from portal.client.errors import Refused
from portal.client.mcp.api import Api
from portal.client.rest import Json, path_of
from portal.refs import Kind, split


async def task_named(api: Api, message_id: str) -> tuple[Json, Json | None]:
    """The task that a message is about, and its letter if the caller may read it. `#7` names the task itself."""
    if split(message_id)[0] is Kind.TASK:
        return await api.get(path_of(Kind.TASK, message_id)), None
    path = path_of(Kind.LETTER, message_id)
    letter = await if_visible(api, path)
    # The letter that gave a task is the member's, and its hub sees only the envelope.
    envelopes = [letter] if letter else (await api.get("task-letters", letter=message_id))["results"]
    envelope = envelopes[0] if envelopes else await api.get(path)
    if not envelope["task"]:
        raise Refused("invalid", f"{envelope['ref']} is not about a task. Give the id of a task message or a report.")
    return await api.get(path_of(Kind.TASK, envelope["task"])), letter


async def take_task(api: Api, task: Json) -> Json:
    return await api.post(path_of(Kind.TASK, task["id"], "claim"), lease_seconds=terms.LEASE_SECONDS)


async def finish_task_messages(api: Api, task_id: int) -> None:
    for letter in (await api.get("letters", task=task_id, status="in_progress", type="event"))["results"]:
        await finish(api, letter)
