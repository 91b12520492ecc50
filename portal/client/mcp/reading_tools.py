"""Tools that find and show things, and those for memory."""

from collections.abc import Sequence
from typing import Any

from portal.client.errors import Refused
from portal.client.mcp import pages
from portal.client.mcp.api import Api
from portal.client.mcp.fitting import RESULT_CHARS, as_text, weight
from portal.client.mcp.shared_args import CITES, TASK, is_role
from portal.client.mcp.table import Arg, Effect, Tool
from portal.client.rest import MEMORY_TYPES, Json, evidence_path, kind_of, next_query, path_of
from portal.refs import Kind

LIMIT = Arg("integer", default=20, most=100)
_RECALLED = ("id", "ref", "class", "scope", "key", "text", "author", "author_kind", "reviewed", "task", "created_at")
_WITH_A_TASK = ("ref", "class", "text", "author", "author_kind", "reviewed")
_BEARING = 5
CURSOR = Arg("integer", "From next_cursor")


def listed(page: Json, columns: Sequence[str]) -> Json:
    rows = [{name: row[name] for name in columns if name in row} for row in page["results"]]
    following = next_query(page)
    return {"results": rows, "next_cursor": int(following["cursor"]) if following else None}


async def briefing(api: Api, **query: Any) -> Json:
    # Its sections say the same as its text, at twice the cost.
    shown = {"text": (await api.get("briefing", **query))["text"]}
    if (size := weight(as_text(shown))) > RESULT_CHARS:
        # The portal shortens each section by its worth, where a cut would take the last ones whole.
        budget = len(shown["text"]) * (RESULT_CHARS - 3000) // size
        shown = {"text": (await api.get("briefing", **query | {"budget": budget}))["text"]}
    return shown


async def address_book(api: Api, **query: Any) -> Json:
    page = await api.get("projects", archived=False, limit=50, **query)
    for project in page["results"]:
        project["roles"] = [
            {name: role[name] for name in ("address", "display_name", "description", "is_lead", "last_seen_at")}
            for role in project["roles"]
            if not role["archived"]
        ]
    return listed(page, ("id", "address", "description", "topology", "paused", "roles"))


async def search(api: Api, **query: Any) -> Json:
    page = await api.get("search", **query)
    nearest = {"nearest": page["nearest"], "note": "Nothing has all the words."} if page.get("nearest") else {}
    return {"results": page["results"], "more": page["next"] is not None} | nearest


async def get(api: Api, ref: str, field: str | None = None, offset: int = 0) -> Json:
    kind = kind_of(ref)
    if offset < 0:
        raise Refused("invalid", "offset: This must be 0 or more.")
    if kind is Kind.FILE:
        return await pages.of_file(api, kind.parse(ref), offset)
    found = await api.get(path_of(kind, ref))
    return pages.of_field(found, field, offset) if field or offset else found


async def remember(api: Api, **fields: Any) -> Json:
    # A value that replaces another may rightly come back within the minute: A, then B, then A.
    # A skill's own type may stand for state.
    replaces = "key" in fields or "skill" in fields or fields["type"] in ("boundary", "current_state")
    return await (api.post if replaces else api.create)("memory", **fields)


async def add_evidence(api: Api, ref: str, **fields: Any) -> Json:
    return await api.post(evidence_path(ref), **fields)


async def recall(api: Api, **query: Any) -> Json:
    if not query.get("q", "").strip() or "cursor" in query:
        return listed(await api.get("memory", **query), _RECALLED)
    # With no `next_cursor`, since a ranking has no next page.
    return {"results": listed(await api.get("memory/recall", **query) | {"next": None}, _RECALLED)["results"]}


async def bearing_on(api: Api, task: Json) -> Json:
    """What to add to a claim. The task is claimed already, so a failure here must not hide that."""
    try:
        found = (await api.get("memory/recall", for_task=task["id"], limit=_BEARING))["results"]
    except Refused:
        return {}
    return {"memory": [{name: entry[name] for name in _WITH_A_TASK} for entry in found]} if found else {}


TOOLS = [
    Tool(
        "briefing",
        "Call this first, and with mode `recovery` after losing context: who you are, your tasks, letters, "
        "decisions, rules and memory. It claims nothing.",
        Effect.READS,
        briefing,
        {
            "mode": Arg(choices=["startup", "recovery"]),
            "budget": Arg("integer", "Characters", most=RESULT_CHARS - 3000),
        },
        offered=is_role,
    ),
    Tool(
        "address_book",
        "The projects and roles, and what each is for.",
        Effect.READS,
        address_book,
        {"q": Arg(), "cursor": CURSOR},
    ),
    Tool(
        "search",
        "Find things by words or by ref. `get` opens a result.",
        Effect.READS,
        search,
        {
            "q": Arg(required=True),
            "kind": Arg(choices=["project", "letter", "confirmation", "task", "memory", "evidence"]),
            "limit": LIMIT,
        },
    ),
    Tool(
        "get",
        "Read a letter (i:12), task (#7, with notes and inputs), confirmation (c:3), memory (m:40) or text file (f:5).",
        Effect.READS,
        get,
        {
            "ref": Arg(required=True),
            "field": Arg(description="With offset, reads on past a cut"),
            "offset": Arg("integer"),
        },
    ),
    Tool(
        "remember",
        "Keep one thing that you learned. `type` decides where it goes; rules and lessons wait for a person's review. "
        "Use current_state for a handoff to your next run. No secrets or raw logs.",
        Effect.ADDS,
        remember,
        {
            "type": Arg(description=f"One of: {', '.join(MEMORY_TYPES)}", required=True),
            "text": Arg(required=True),
            "key": Arg(description="A newer text with the same key replaces this one"),
            "scope": Arg(choices=["role", "project", "global"]),
            "task": TASK,
            "why_it_matters": Arg(),
            "source": Arg(description="`external` if it comes from a web page or the like"),
            "evidence_tasks": Arg("array", "Closed tasks that show a lesson"),
            "skill": Arg(description="If `type` is a skill's own"),
        },
    ),
    Tool(
        "add_evidence",
        "Back a memory candidate. Signals: generalises, affects_judgement, declared_lasting (needs cites).",
        Effect.ADDS,
        add_evidence,
        {"ref": Arg(required=True), "text": Arg(required=True), "task": Arg(), "signals": Arg("array"), "cites": CITES},
    ),
    Tool(
        "recall",
        "Ask your memory in plain words, or list it.",
        Effect.READS,
        recall,
        {
            "q": Arg(),
            "class": Arg(description="e.g. project_facts, reusable_lessons"),
            "scope": Arg(choices=["role", "project", "global"]),
            "limit": LIMIT,
            "cursor": CURSOR,
        },
    ),
]
