"""Where the steps of a held task stand, in the briefing."""

from collections import defaultdict
from collections.abc import Sequence

from governance.briefing.sections import Item
from portal.actors import Actor
from portal.refs import Kind
from tasks.models import Task
from tasks.models.tasks import UNFINISHED
from tasks.selectors.progress import progress_of
from tasks.selectors.tasks import tasks_visible_to

_NAMED = 10


def with_their_steps(actor: Actor, held: Sequence[Item]) -> list[Item]:
    """Only numbers and statuses, which is what a card shows. One query for all."""
    steps = tasks_visible_to(actor).filter(parent__in=[item.facts["id"] for item in held]).order_by("pk")
    by_parent: dict[int | None, dict[int, str]] = defaultdict(dict)
    for parent, pk, status in steps.values_list("parent", "pk", "status"):
        by_parent[parent][pk] = status
    return [_with_steps(item, by_parent[item.facts["id"]]) for item in held]


def standing(task: Task) -> Item:
    """Who has a task that was given out, and what it waits on."""
    holder, assignee = (role.address if role else None for role in (task.holder, task.assignee))
    parts = [task.status, f"held by {holder}" if holder else f"for {assignee or f'anyone in {task.project}'}"]
    if task.parent_id:
        parts.append(f"a step of {Kind.TASK.ref(task.parent_id)}")
    if task.waiting_on:
        parts.append(f"depends on {' '.join(map(Kind.TASK.ref, task.depends_on[:_NAMED]))}")
    facts = {"holder": holder, "assignee": assignee, "parent": task.parent_id, "depends_on": task.depends_on}
    return Item(", ".join(parts), facts)


def _with_steps(item: Item, statuses: dict[int, str]) -> Item:
    if not statuses:
        return item
    closed, total = progress_of(statuses.values())
    left = [f"{Kind.TASK.ref(pk)} {status}" for pk, status in statuses.items() if status in UNFINISHED]
    named = ", ".join(left[:_NAMED]) + (", …" if len(left) > _NAMED else "")
    subtasks = [{"id": pk, "ref": Kind.TASK.ref(pk), "status": status} for pk, status in statuses.items()]
    line = f"{item.line}; steps: {closed} of {total} closed{f' ({named})' if left else ''}"
    return Item(line, item.facts | {"subtasks": subtasks})
