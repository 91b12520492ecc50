"""Tools for the task board."""

from typing import Any

from portal.client.mcp.api import Api
from portal.client.mcp.reading_tools import CURSOR, LIMIT, listed
from portal.client.mcp.shared_args import ATTACHMENTS, ATTEMPT, CITES, LEASE, is_role, may_commission
from portal.client.mcp.table import WAIT, Arg, Effect, Tool
from portal.client.rest import Json, path_of
from portal.refs import Kind

_REF = Arg(description="e.g. #7", required=True)
_REPORTED = Arg(or_list=True)
_ROW = ("id", "ref", "slug", "title", "project", "status", "ready", "priority", "assignee", "holder", "deadline")


async def create_task(api: Api, **fields: Any) -> Json:
    return await api.create("tasks", **fields)


async def list_tasks(api: Api, **filters: Any) -> Json:
    return listed(await api.get("tasks", **filters), _ROW)


async def claim_task(api: Api, wait: float, ref: str | None = None, **fields: Any) -> Json:
    if ref is None:
        return await api.post("tasks/claim", wait=wait, **fields)
    return {"results": [await api.post(path_of(Kind.TASK, ref, "claim"), **fields)]}


async def complete_task(api: Api, ref: str, **report: Any) -> Json:
    return await api.post(path_of(Kind.TASK, ref, "complete"), **report)


async def block_task(api: Api, ref: str, **report: Any) -> Json:
    return await api.post(path_of(Kind.TASK, ref, "block"), **report)


async def update_task(api: Api, ref: str, action: str, **fields: Any) -> Json:
    if action == "edit":
        return await api.patch(path_of(Kind.TASK, ref), **fields)
    return await api.post(path_of(Kind.TASK, ref, action), **fields)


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
            "review": Arg(description="Who accepts the result", choices=["none", "commissioner", "human"]),
            "escalation": Arg("boolean", "It widens scope or changes design: a person must approve"),
            "attachments": ATTACHMENTS,
            "cites": CITES,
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
            "ready": Arg("boolean", "Can be claimed now"),
            "overdue": Arg("boolean"),
            "q": Arg(description="Words"),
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
        {"ref": Arg(description="e.g. #7"), "wait": WAIT, "lease_seconds": LEASE},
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
        },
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
        },
        offered=is_role,
    ),
    Tool(
        "update_task",
        "As a task's holder: extend or release. As its reviewer: accept or return. As its commissioner or lead: "
        "edit (title and the fields after it), unblock or cancel.",
        Effect.CHANGES,
        update_task,
        {
            "ref": _REF,
            "action": Arg(
                required=True, choices=["edit", "extend", "release", "accept", "return", "unblock", "cancel"]
            ),
            "attempt": ATTEMPT,
            "lease_seconds": LEASE,
            "feedback": Arg(description="With return: what to change"),
            "note": Arg(description="With unblock"),
            "reason": Arg(description="With cancel"),
            "title": Arg(),
            "description": Arg(),
            "done_when": Arg(),
            "assignee": Arg(),
            "priority": Arg("integer"),
            "depends_on": Arg("array"),
            "deadline": Arg(),
            "notify": Arg("array"),
            "cites": Arg("array"),
        },
    ),
]
