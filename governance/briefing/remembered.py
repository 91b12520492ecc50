"""The sections on memory. Each reads a few ranges of one index, and only as many rows as could fit."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from django.utils import timezone

from governance import policy
from governance.briefing.sections import MOST_COUNTED, Item, Section, in_own_voice, quoted
from governance.models import Memory, MemoryClass, Scope, Status
from governance.places import Place
from governance.selectors.memory import first_in_namespaces
from governance.selectors.recall import bearing_on, written_since
from portal.db.prepared import Select, Slot
from portal.models import Role
from portal.refs import Kind
from tasks.models import Task

_TITLES = {
    MemoryClass.SYSTEM_RULES: "System rules",
    MemoryClass.TOOL_RULES: "Tool rules",
    MemoryClass.LONG_TERM: "Long-term memory",
    MemoryClass.LESSONS: "Lessons",
    MemoryClass.PROJECT_FACTS: "Project facts",
    MemoryClass.STATE: "State",
    MemoryClass.DAILY: "Recent days",
    MemoryClass.BUFFER: "Working buffer",
}
_MAX_AGE = {MemoryClass.DAILY: policy.RECENT, MemoryClass.BUFFER: policy.BUFFER_LIFE}
_MOST_BEARING = 30
_ORDER = ["-weight", "-created_at", "-id"]
_COLUMNS = [
    *("id", "memory_class", "type", "scope", "key", "text", "task_id", "created_at"),
    *("author__project__address", "author__name", "reviewer__username"),
]


def memory_sections(role: Role, classes: Sequence[MemoryClass]) -> list[Section]:
    """Most ranges are empty, and building the query for one takes far longer than looking into them all."""
    in_view = Place.of_role(role).in_view
    heads = _head_of_each_range(len(in_view))(**{str(place): name for place, name in enumerate(in_view)})
    return [_section(one, [head.namespace for head in heads if head.memory_class == one]) for one in classes]


class Bearing(NamedTuple):
    memory_class: str
    item: Item


def entries_bearing_on(role: Role, tasks: Sequence[Task], classes: Sequence[MemoryClass]) -> list[Bearing]:
    """The best first, of all that these sections could show."""
    in_view = Place.of_role(role).in_view
    recent = written_since(timezone.now() - policy.RECENT, MemoryClass.DAILY, in_view).order_by("-created_at")
    days = list(recent.values_list("pk", flat=True)[:MOST_COUNTED]) if MemoryClass.DAILY in classes else []
    others = [one for one in classes if one != MemoryClass.DAILY]
    pks = bearing_on(tasks, in_view, limit=_MOST_BEARING, classes=others, also=days)
    rows = {row["id"]: row for row in Memory.objects.filter(pk__in=pks).values("status", *_COLUMNS)}
    found = (rows[pk] for pk in pks if rows[pk]["status"] == Status.IN_FORCE)
    return [Bearing(row["memory_class"], _entry(row)) for row in found]


@cache
def _head_of_each_range(namespaces: int) -> Select[Memory]:
    in_force = Memory.objects.filter(status=Status.IN_FORCE).order_by(*_ORDER).values("pk")
    first, *others = (
        Memory.objects.filter(pk__in=in_force.filter(namespace=Slot(str(place)), memory_class=one)[:1]).values("pk")
        for place in range(namespaces)
        for one in _TITLES
    )
    return Select(
        lambda: Memory.objects.filter(pk__in=first.union(*others, all=True)).only("namespace", "memory_class")
    )


def _section(memory_class: MemoryClass, namespaces: list[str]) -> Section:
    rows = Memory.objects.filter(status=Status.IN_FORCE, memory_class=memory_class)
    if memory_class in _MAX_AGE:
        # Every such entry has no weight. Saying so lets the index narrow by date.
        rows = rows.filter(weight=0, created_at__gt=timezone.now() - _MAX_AGE[memory_class])

    def read(limit: int) -> Iterable[Item]:
        if not namespaces:
            return []
        return map(_entry, first_in_namespaces(rows, namespaces, _ORDER, limit).values(*_COLUMNS)[:limit])

    return Section(
        name=memory_class.value,
        title=_TITLES[memory_class],
        fetch=f"GET /memory?class={memory_class}",
        read=read,
        count=lambda: rows.filter(namespace__in=namespaces).values("pk")[:MOST_COUNTED].count(),
    )


def _entry(row: dict[str, Any]) -> Item:
    ref, reviewer = Kind.MEMORY.ref(row["id"]), row["reviewer__username"]
    author = reviewer or f"{row['author__project__address']}/{row['author__name']}"
    about = [f"{author}, a person" if reviewer else f"agent {author}", row["created_at"].date().isoformat()]
    if row["task_id"]:
        about.append(Kind.TASK.ref(row["task_id"]))
    if row["scope"] == Scope.GLOBAL:
        about.append("every project")
    if row["type"] in ("boundary", "project_exception"):
        about.append(row["type"].removeprefix("project_"))
    # An agent may have chosen the key, and a rule or a global entry is told in a person's words alone.
    if row["key"] and row["memory_class"] not in policy.RULES and row["scope"] != Scope.GLOBAL:
        about.append(f"key {quoted(row['key'])}")
    text = in_own_voice(row["text"]) if reviewer else quoted(row["text"])
    facts = {name: row[name] for name in ("id", "type", "scope", "key", "text", "created_at")}
    facts |= {"ref": ref, "author": author, "reviewed_by": reviewer, "task": row["task_id"]}
    return Item(f"{ref} ({', '.join(about)}): {text}", facts)
