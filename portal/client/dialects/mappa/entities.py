"""Projects, letters, tasks and handoffs, in the one shape that Mappa gives them all."""

from collections.abc import Callable

from portal.client.dialects import terms
from portal.client.dialects.lookups import if_visible
from portal.client.dialects.mappa.sending import folder_of
from portal.client.errors import Refused
from portal.client.mcp import pages
from portal.client.mcp.api import Api
from portal.client.rest import Json, path_of
from portal.refs import Kind, split

_TYPES = {Kind.LETTER: "letter", Kind.TASK: "task", Kind.MEMORY: "handoff"}
_LETTERS_RANKED = 100
_FOUND_PER_TYPE = 20
_EXCERPT_CHARS = 200
_TASK_FIELDS = ("done_when", "priority", "deadline", "ready", "assignee", "holder", "depends_on", "notify")


def of_project(project: Json) -> Json:
    folder = project["address"]
    about = {"name": folder, "qualified": project["qualified"], "body": project["description"]}
    return {"id": folder, "slug": folder, "type": "project", **about}


def of_letter(letter: Json) -> Json:
    meta = {
        "from": folder_of(letter["from"]),
        "subject": letter["subject"],
        "sender": letter["from"],
        "project": folder_of(letter["to"]),
        "in_reply_to": letter["in_reply_to"] and Kind.LETTER.ref(letter["in_reply_to"]),
        "task": letter["task"] and Kind.TASK.ref(letter["task"]),
        "created_at": letter["created_at"],
    }
    return (
        {"id": letter["ref"], "slug": letter["ref"], "type": "letter", "body": letter["body"], "meta": meta}
        | terms.stamps(letter)
        | terms.if_held(letter)
        | ({"attachments": letter["files"]} if letter["files"] else {})
    )


def of_task(task: Json) -> Json:
    card = {name: task[name] for name in ("id", "ref", "number", "slug", "project", "status")} | {"type": "task"}
    if "title" not in task:
        return card | {"meta": {"from": None, "subject": task["slug"]}, "note": "You have no part in this task."}
    return (
        card
        | {"title": task["title"], "body": task["description"]}
        | {"meta": {"from": folder_of(task["commissioner"]), "subject": task["title"]}}
        | {name: task[name] for name in _TASK_FIELDS}
        | {name: task[name] for name in ("files", "cites", "reports", "remarks") if task.get(name)}
    )


def of_handoff(entry: Json) -> Json:
    meta = {"from": folder_of(entry["author"]), "subject": entry["key"] or "handoff"}
    return {"id": entry["ref"], "slug": entry["ref"], "type": "handoff", "body": entry["text"], "meta": meta}


_SHAPES: dict[Kind, Callable[[Json], Json]] = {Kind.LETTER: of_letter, Kind.TASK: of_task, Kind.MEMORY: of_handoff}


async def entity_get(api: Api, id: str, field: str | None = None, offset: int = 0) -> Json:
    if offset < 0:
        raise Refused("invalid", "offset: This must be 0 or more.")
    named, number = split(id)
    kind = named or Kind.TASK
    if number is None and id.strip() and "/" not in id:
        entity = of_project(await api.get(f"projects/{id.strip()}"))
    elif number and kind in _SHAPES:
        found = await api.get(path_of(kind, number))
        entity = _SHAPES[kind](found)
        if kind is Kind.LETTER and terms.board_event(found):
            entity["meta"]["from"] = await _other_side(api, found)
    else:
        raise Refused("invalid", "id: Give i:12 for a letter, 12 or #12 for a task, or m:12 for a handoff.")
    return pages.of_field({"ref": entity["id"]} | entity, field, offset) if field or offset else entity


async def _other_side(api: Api, letter: Json) -> str:
    """The portal reads no replies, so an answer to a lifecycle letter goes to the task's other project."""
    task = await if_visible(api, path_of(Kind.TASK, letter["task"])) or {}
    sides = [task.get("project"), folder_of(task.get("commissioner", ""))]
    return next((side for side in sides if side and side != folder_of(letter["to"])), "system")


async def entity_search(api: Api, q: str = "", type: str = "") -> Json:
    wanted = terms.folded(type).removesuffix("s").replace("inbox", "letter")
    if wanted not in ("", "project", *_TYPES.values()):
        raise Refused("invalid", "type: Use one of: project, letter, task, handoff.")
    kind, number = split(q)
    rows = await _by_number(api, kind, number) if number else []
    if kind is None:
        rows += await _by_words(api, q.strip() or None, wanted)
    unique = {(row["type"], row["id"]): row for row in rows if wanted in ("", row["type"])}
    return {"rows": [_brief(row) for row in unique.values()]}


async def _by_number(api: Api, named: Kind | None, number: int) -> list[Json]:
    rows = []
    for kind in (Kind.TASK, Kind.LETTER, Kind.MEMORY):
        found = await if_visible(api, path_of(kind, number)) if named in (None, kind) else None
        if found and (kind is not Kind.MEMORY or found["type"] == "current_state"):
            rows.append(_SHAPES[kind](found))
    return rows


async def _by_words(api: Api, q: str | None, wanted: str) -> list[Json]:
    sources: dict[str, tuple[str, Json, Callable[[Json], Json]]] = {
        "project": ("projects", {"archived": False}, of_project),
        "task": ("tasks", {}, of_task),
        "handoff": ("memory", {"type": "current_state"}, of_handoff),
        "letter": ("letters", {"box": "all"}, of_letter),
    }
    limit = _FOUND_PER_TYPE if wanted else _FOUND_PER_TYPE // 2
    rows = []
    for name, (path, query, shape) in sources.items():
        if wanted in ("", name):
            ranks_letters = bool(q) and name == "letter"
            found = (await api.get(path, q=q, limit=_LETTERS_RANKED if ranks_letters else limit, **query))["results"]
            if ranks_letters:  # The portal's own notices come after what someone wrote.
                found.sort(key=lambda letter: letter["authority"] == "system")
            rows += [shape(one) for one in found[:limit]]
    return rows


def _brief(entity: Json) -> Json:
    kept = ("id", "ref", "slug", "type", "qualified", "project", "status", "authority", "task_status", "revoked")
    meta = {"meta": {name: entity["meta"][name] for name in ("from", "subject")}} if "meta" in entity else {}
    body = entity.get("body", "")
    excerpt = body[:_EXCERPT_CHARS] + ("…" if body[_EXCERPT_CHARS:] else "")
    return {name: entity[name] for name in kept if name in entity} | meta | {"body": excerpt}


async def admin_status(api: Api) -> Json:
    projects = [
        {"name": project["address"]} | {name: project[name] for name in ("address", "qualified", "description")}
        async for project in api.each("projects", archived=False)
    ]
    return {"projects": sorted(projects, key=lambda project: terms.folded(project["name"]))}
