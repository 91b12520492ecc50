"""When memory does not fit, what bears on the role's task goes in before what is merely newer."""

from collections.abc import Sequence
from itertools import accumulate

from governance import policy
from governance.briefing.remembered import Bearing, entries_bearing_on
from governance.briefing.sections import Item, Section
from governance.models import MemoryClass as Class
from portal.models import Role
from tasks.models import Task

Line = tuple[Section, Item]
_TASKS = 3


def with_bearing_first(role: Role, ranked: Sequence[Section], lines: Sequence[Line], room: int) -> list[Line]:
    """`lines` are those that fit, the most important first. The result is in the new order, and may not fit."""
    sections = {section.name: section for section in ranked}
    held, ready = (sections[name].items for name in ("held_tasks", "ready_tasks"))
    tasks = list(
        Task.objects.filter(pk__in=[one["id"] for one in held[:_TASKS] or ready[:1]]).order_by("priority", "pk")
    )
    if not tasks:
        return list(lines)
    memory = [Class(name) for name in sections if name in Class.values]
    bearing = [one for one in entries_bearing_on(role, tasks, memory) if one.item.cost <= room // 2]

    ordered = [line for section in ranked for line in _within(section, lines, bearing)]
    # Rules keep their place, and so does what a recovery begins with. The other classes would crowd out each other.
    first_lasting = next(place for place, one in enumerate(memory) if one in policy.LASTING and one not in policy.RULES)
    rivals = memory[first_lasting:]
    before = [line for line in ordered if line[0].name not in rivals]
    half = (room - sum(item.cost for _section, item in before)) // 2
    moved = [(sections[one.memory_class], one.item) for one in bearing if one.memory_class in rivals]
    costs = accumulate((item.cost for _section, item in moved), initial=0)
    ahead = [line for line, spent in zip(moved, costs, strict=False) if spent <= half]
    ids = {item.facts["id"] for _section, item in ahead}
    return [*before, *ahead, *(line for line in ordered[len(before) :] if line[1].facts["id"] not in ids)]


def _within(section: Section, lines: Sequence[Line], bearing: Sequence[Bearing]) -> list[Line]:
    """What a person stands behind is not merely newer, so it stays ahead of an agent's word."""
    own = [item for one, item in lines if one is section]
    if found := [one.item for one in bearing if one.memory_class == section.name]:
        own = [*found, *(item for item in own if item not in found)]
        own.sort(key=lambda item: not (section.name in policy.LASTING and item.facts["reviewed_by"]))
    return [(section, item) for item in own]
