"""Mappa's three tools for tasks."""

from typing import Any

from portal.client.dialects import terms
from portal.client.dialects.mappa.entities import of_task
from portal.client.dialects.mappa.sending import require_own_project
from portal.client.mcp.api import Api
from portal.client.rest import Json, path_of
from portal.refs import Kind


async def task_create(api: Api, body: str = "", description: str = "", **fields: Any) -> Json:
    if signature := fields.pop("from", None):
        await require_own_project(api, "from", signature, code="wrong_sender")
    text = "\n\n".join(part for part in (description, body) if part)
    return of_task(await api.create("tasks", description=text, **fields))


async def task_claim_next(api: Api, project: str | None = None) -> Json:
    me = await require_own_project(api, "project", project) if project else terms.require_role(await api.me())
    held = [task["ref"] async for task in api.each("tasks", holder=me["address"])]
    claim = await api.post("tasks/claim", lease_seconds=terms.LEASE_SECONDS, finish_notices=True)
    # After a restart or a lost answer, nothing else would remind the agent of these for a day.
    note = {"note": f"You also still hold {', '.join(held)}. Read with entity_get, then task_close."} if held else {}
    return {"task": next(map(of_task, claim["results"]), None), **note, **terms.if_paused(claim)}


async def task_close(api: Api, id: str, project: str | None = None, **report: Any) -> Json:
    if project:
        await require_own_project(api, "project", project)
    task = await api.get(path_of(Kind.TASK, id))
    closed = await api.complete(id, attempt=task.get("attempt"), **report)
    waits = {"note": f"Handed in. It closes when {closed['reviewer']} accepts it."} if closed["reviewer"] else {}
    return of_task(closed) | waits
