"""What a member does: ask its hub, and end a task."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from portal.client.dialects import terms
from portal.client.dialects.etunel import files
from portal.client.dialects.etunel.task_messages import finish_task_messages, take_task, task_named
from portal.client.dialects.lookups import finish
from portal.client.errors import Refused
from portal.client.mcp.api import Api
from portal.client.rest import Json, path_of
from portal.refs import Kind


async def send_to_hub(
    api: Api,
    text: str,
    kind: str,
    attachment_paths: Sequence[str] = (),
    message_id: str | None = None,
    correlation_id: str | None = None,
) -> Json:
    project = await api.get(f"projects/{(await api.me())['project']}")
    letter = await api.create(
        "letters",
        to=f"{project['address']}/{project['lead']}",
        type=kind,
        body=text,
        in_reply_to=correlation_id or message_id,
        attachments=await files.uploaded(api, attachment_paths),
    )
    return {"message_id": letter["ref"], "correlation_id": letter["ref"]} | terms.stamps(letter) | terms.if_held(letter)


async def complete_task(api: Api, text: str, **fields: Any) -> Json:
    return await _report(api, "complete", summary=text, **fields)


async def report_blocked(api: Api, text: str, **fields: Any) -> Json:
    return await _report(api, "block", blocker=text, **fields)


async def _report(api: Api, action: str, message_id: str, attachment_paths: Sequence[str] = (), **report: Any) -> Json:
    task, letter = await task_named(api, message_id)
    attachments = await files.uploaded(api, attachment_paths)
    if task["status"] == "open":
        task = await take_task(api, task)
    report |= {"attempt": task.get("attempt"), "attachments": attachments}
    if action == "complete":
        task = await api.complete(task["id"], **report)
    else:
        task = await api.post(path_of(Kind.TASK, task["id"], action), **report)
    # The report stands. A task message that is left unfinished comes again as a plain status.
    with suppress(Refused):
        if letter and letter["status"] == "unread" and terms.board_event(letter):
            await finish(api, letter)
        await finish_task_messages(api, task["id"])
    return {"task": task["ref"], "task_status": task["status"]}
