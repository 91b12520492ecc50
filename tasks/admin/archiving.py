"""The board's part of the warning before a role or a project is archived."""

from typing import Any

from portal.actors import Actor
from portal.models import Project, Role
from tasks.selectors.archiving import tasks_resting_on

_NAMED = 20


def tasks_at_stake(actor: Actor, item: Role | Project) -> dict[str, Any]:
    tasks = tasks_resting_on([item], []) if isinstance(item, Role) else tasks_resting_on([], [item.pk])
    count = tasks.count()
    return {"count": count, "tasks": tasks.order_by("pk").only("title")[:_NAMED], "more": max(count - _NAMED, 0)}
