"""The sections on memory. Each reads a few ranges of one index, and only as many rows as could fit."""

from typing import Any

from django.utils import timezone

from governance import policy
from governance.briefing.sections import MOST_COUNTED, Item, Section, in_own_voice, quoted
from governance.models import Memory, MemoryClass, Scope, Status
from governance.places import Place
from governance.selectors.memory import first_in_namespaces
from portal.models import Role
from portal.refs import Kind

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
_ORDER = ["-weight", "-created_at", "-id"]
_COLUMNS = [
    *("id", "memory_class", "type", "scope", "key", "text", "task_id", "created_at"),
    *("author__project__address", "author__name", "reviewer__username"),
]


def memory_section(role: Role, memory_class: MemoryClass) -> Section:
    namespaces = Place.of_role(role).in_view
    rows = Memory.objects.filter(status=Status.IN_FORCE, memory_class=memory_class)
    if memory_class in _MAX_AGE:
        # Every such entry has no weight. Saying so lets the index narrow by date.
        rows = rows.filter(weight=0, created_at__gt=timezone.now() - _MAX_AGE[memory_class])
    return Section(
        name=memory_class.value,
        title=_TITLES[memory_class],
        fetch=f"GET /memory?class={memory_class}",
        read=lambda limit: map(_entry, first_in_namespaces(rows, namespaces, _ORDER, limit).values(*_COLUMNS)[:limit]),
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
