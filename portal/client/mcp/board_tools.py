"""Tools for the task board."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from portal.client.errors import Refused
from portal.client.mcp.api import Api
from portal.client.mcp.reading_tools import CURSOR, LIMIT, bearing_on, listed
from portal.client.mcp.shared_args import ATTACHMENTS, ATTEMPT, CITES, LEASE, is_role, may_commission
from portal.client.mcp.table import WAIT, Arg, Effect, Tool
from portal.client.mcp.waiting import claim_unless_other_work
from portal.client.rest import EMPTY_TASK_FIELDS, Json, path_of
from portal.refs import Kind

_REF = Arg(required=True)
_REPORTED = Arg(or_list=True)
_ROW = ["id", "ref", "slug", "title", "project", "status", "ready", "priority", "assignee", "holder", "deadline"]
_ROW += ["depends_on", "parent"]
_STEP = {"key": Arg(), "title": Arg(), "description": Arg(), "assignee": Arg(), "depends_on": Arg("array")}
_EDITED = Arg(actions=["edit"])
_EDITED_LIST = Arg("array", actions=["edit"])


async def create_task(api: Api, **fields: Any) -> Json:
    return await api.create("tasks", **fields)


async def plan_task(api: Api, **plan: Any) -> Json:
    made = (await api.create("tasks/plan", **plan))["results"]
    return {"results": [{name: task[name] for name in _ROW} for task in made]}


async def list_tasks(api: Api, **filters: Any) -> Json:
    return listed(await api.get("tasks", **filters), _ROW)


async def claim_task(api: Api, wait: float, ref: str | None = None, **fields: Any) -> Json:
    if ref is None:
        claim = await claim_unless_other_work(api, "tasks", wait, finish_notices=True, **fields)
    else:
        claim = {"results": [await api.post(path_of(Kind.TASK, ref, "claim"), finish_notices=True, **fields)]}
    return claim | await bearing_on(api, claim["results"][0]) if claim["results"] else claim


async def complete_task(api: Api, ref: str, **report: Any) -> Json:
    return await api.complete(ref, **report)


async def block_task(api: Api, ref: str, **report: Any) -> Json:
    return await api.post(path_of(Kind.TASK, ref, "block"), **report)


async def update_task(api: Api, ref: str, action: str, clear: Sequence[str] = (), **fields: Any) -> Json:
    if action == "note":
        return await api.post(path_of(Kind.TASK, ref, "notes"), **fields)
    if action != "edit":
        reviews = action in ("accept", "return")
        return await api.post(path_of(Kind.TASK, ref, action), finish_notices=reviews or None, **fields)
    if both := [name for name in clear if name in fields]:
        raise Refused("invalid", f"clear: `{both[0]}` is also given a value. Do one or the other.")
    return await api.patch(path_of(Kind.TASK, ref), **fields, **{name: EMPTY_TASK_FIELDS[name] for name in clear})


async def reserve(api: Api, release: str | None = None, **fields: Any) -> Json:
    if release and fields:
        raise Refused("invalid", "release: Give it alone.")
    if release:
        return await api.post(path_of(Kind.RESERVATION, release, "release"))
    return await (api.post("reservations", **fields) if fields else api.get("reservations"))


TOOLS = [
    Tool(
        "create_task",
        "Put work on the board, for your project or another. You get a letter when it is closed or blocked.",
        Effect.ADDS,
        create_task,
        {
            "title": Arg(required=True),
            "description": Arg(),
            "done_when": Arg(description="Acceptance criteria"),
            "assignee": Arg(description="An address; else any role of the project"),
            "project": Arg(),
            "slug": Arg(),
            "priority": Arg("integer", "0 (first) to 4"),
            "depends_on": Arg("array", "Tasks that must close first"),
            "deadline": Arg(description="ISO 8601"),
            "notify": Arg("array", "More addresses to tell"),
            "review": Arg(description="Who accepts the result", choices=["none", "commissioner", "peer", "human"]),
            "reviewer": Arg(),
            "parent": Arg(),
            "not_before": Arg(),
            "paths": Arg("array", "Its claim reserves them"),
            "escalation": Arg("boolean", "It widens scope or changes design: a person must approve"),
            "attachments": ATTACHMENTS,
            "cites": CITES,
        },
        offered=may_commission,
    ),
    Tool(
        "plan_task",
        "Add steps to a task, all or none. You get a letter when the last ends.",
        Effect.ADDS,
        plan_task,
        {
            "parent": Arg(),
            "tasks": Arg(
                "objects", "Any fields of create_task; depends_on may name keys", required=True, properties=_STEP
            ),
        },
        offered=may_commission,
    ),
    Tool(
        "list_tasks",
        "List tasks, newest first. `get` shows one whole.",
        Effect.READS,
        list_tasks,
        {
            "status": Arg(choices=["proposed", "open", "in_progress", "blocked", "submitted", "closed", "cancelled"]),
            "project": Arg(),
            "assignee": Arg(),
            "commissioner": Arg(),
            "parent": Arg(),
            "ready": Arg("boolean", "Can be claimed now"),
            "overdue": Arg("boolean"),
            "q": Arg(),
            "limit": LIMIT,
            "cursor": CURSOR,
        },
    ),
    Tool(
        "claim_task",
        "Take the task in `ref`, or else wait for the next that is ready for you. End it with complete_task or "
        "block_task, or extend it with update_task, within lease_seconds (3600).",
        Effect.ADDS,
        claim_task,
        {"ref": Arg(), "wait": WAIT, "lease_seconds": LEASE},
        offered=is_role,
    ),
    Tool(
        "complete_task",
        "Hand in the result of a task that you hold. It closes, or goes to its reviewer.",
        Effect.REPEATABLE,
        complete_task,
        {
            "ref": _REF,
            "summary": Arg(description="What you did", required=True),
            "attempt": ATTEMPT,
            "deliverables": _REPORTED,
            "evidence": Arg(description="How you know that it works", or_list=True),
            "version": _REPORTED,
            "deadline_status": _REPORTED,
            "self_review": _REPORTED,
            "owner_confirmation": _REPORTED,
            "attachments": ATTACHMENTS,
            "change": Arg("boolean", "Commit all edits; add the diff against `base`"),
            "base": Arg(),
        },
        local=["change", "base"],
        offered=is_role,
    ),
    Tool(
        "block_task",
        "Say why you cannot go on with a task that you hold. This frees it and tells its commissioner.",
        Effect.REPEATABLE,
        block_task,
        {
            "ref": _REF,
            "blocker": Arg(required=True),
            "attempt": ATTEMPT,
            "tried": _REPORTED,
            "missing_input": _REPORTED,
            "suggested_role": _REPORTED,
            "impact": _REPORTED,
            "resume_when": _REPORTED,
            "attachments": ATTACHMENTS,
        },
        offered=is_role,
    ),
    Tool(
        "update_task",
        "As a task's holder: extend or release. As its reviewer: accept or return. As its commissioner or lead: "
        "edit (title and the fields after it), unblock or cancel. Anyone: note (text).",
        Effect.CHANGES,
        update_task,
        {
            "ref": _REF,
            "action": Arg(
                required=True, choices=["edit", "extend", "release", "accept", "return", "unblock", "cancel", "note"]
            ),
            "attempt": replace(ATTEMPT, actions=["extend", "release", "accept", "return"]),
            "lease_seconds": replace(LEASE, actions=["extend"]),
            "feedback": Arg(description="With return: what to change", actions=["accept", "return"]),
            "note": Arg(description="With unblock", actions=["unblock"]),
            "text": Arg(actions=["note"]),
            "reason": Arg(description="With cancel", actions=["cancel"]),
            "title": _EDITED,
            "description": _EDITED,
            "done_when": _EDITED,
            "assignee": _EDITED,
            "priority": Arg("integer", actions=["edit"]),
            "depends_on": _EDITED_LIST,
            "deadline": _EDITED,
            "not_before": _EDITED,
            "reviewer": _EDITED,
            "notify": _EDITED_LIST,
            "paths": _EDITED_LIST,
            "cites": _EDITED_LIST,
            "clear": Arg("array", "Fields to empty", choices=list(EMPTY_TASK_FIELDS), actions=["edit"]),
        },
    ),
    Tool(
        "reserve",
        "Keep other roles from editing files or folders. With no arguments, list what is held.",
        Effect.CHANGES,
        reserve,
        {
            "paths": Arg("array", "From the repo's root"),
            "reason": Arg(),
            "task": Arg(),
            "lease_seconds": LEASE,
            "release": Arg(description="e.g. rs:4"),
        },
    ),
]
