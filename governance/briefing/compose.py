"""Puts the sections in order and fits them to the budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from governance import policy
from governance.briefing.bearing import Line, with_bearing_first
from governance.briefing.remembered import memory_sections
from governance.briefing.sections import Section
from governance.briefing.work import introduce, opening_lines, work_sections
from governance.models import MemoryClass as Class
from portal.actors import Actor
from portal.errors import Forbidden, Invalid
from portal.models import Pause, Role
from portal.selectors.addresses import resolve_role

BUDGET = 8_000
MODES = {
    "startup": [
        *policy.RULES,
        Class.LONG_TERM,
        Class.LESSONS,
        Class.PROJECT_FACTS,
        Class.STATE,
        Class.DAILY,
        Class.BUFFER,
    ],
    "recovery": [Class.STATE, Class.BUFFER, Class.LESSONS, Class.PROJECT_FACTS, Class.DAILY, *policy.RULES],
}
# What is dropped last comes first. The rest of memory follows, in its mode's order.
_KEPT_LONGEST = [
    *("held_tasks", "claimed_letters", *policy.RULES, "decided_confirmations"),
    *("to_review", "unread_letters", "ready_tasks", "reservations"),
    *("commissioned", "pending_confirmations", "contacts"),
]
# No entry of memory makes a shorter line, so a section need not read more rows than this allows.
_SHORTEST_LINE = 36


@dataclass(frozen=True, slots=True)
class Briefing:
    mode: str
    budget: int
    you: dict[str, Any]
    sections: list[Section]
    text: str

    @property
    def left_out(self) -> int:
        return sum(section.left_out for section in self.sections)


def briefing_for(*, actor: Actor, role: str = "", mode: str = "startup", budget: int = BUDGET) -> Briefing:
    """An agent's own. A person names the role, and is shown exactly what it would be."""
    told = _whose(actor, role)
    you = introduce(told)
    memory = memory_sections(told, MODES[mode])
    sections = [*work_sections(told), *memory]
    ranked = sorted(sections, key=lambda one: [*_KEPT_LONGEST, one.name].index(one.name))
    opening = _opening(you, told.pause, budget // 2)
    room = budget - len(opening)
    used = _fill(ranked, room)
    lines = [(section, item) for section in ranked for item in section.shown]
    if any(one.left_out for one in memory) or used + len(_closing(sections, budget)) > room:
        lines = with_bearing_first(told, ranked, lines, room)
        used = _show(ranked, lines)
    while used + len(closing := _closing(sections, budget)) > room:
        used -= _drop_last(lines)
    body = "".join(one.heading + "".join(f"- {item.line}\n" for item in one.shown) for one in sections if one.shown)
    return Briefing(mode, budget, you, sections, opening + body + closing)


def _whose(actor: Actor, address: str) -> Role:
    role = resolve_role(actor, address) if address else actor.role
    if role is None:
        raise Invalid.field("role", "A briefing is for a role. Name one, such as shop/writer.")
    if actor.role not in (None, role):
        raise Forbidden("An agent reads only its own briefing. Leave `role` out.")
    return role


def _opening(you: dict[str, Any], pause: Pause | None, room: int) -> str:
    opening, *more = opening_lines(you, pause)
    for line in more:
        if len(opening) + len(line) > room:
            break
        opening += line
    return opening[:room]


def _fill(ranked: Sequence[Section], room: int) -> int:
    """Shows items by importance until one does not fit. One too long for any briefing of this size is passed over."""
    used, full = 0, False
    for section in ranked:
        limit = 0 if full else min(section.most, (room - used) // _SHORTEST_LINE + 1)
        found = list(section.read(limit)) if limit else []
        section.total = len(found) if len(found) < limit else section.count()
        for item in found:
            alone = len(section.heading) + item.cost
            cost = item.cost if section.shown else alone
            if used + cost <= room:
                section.shown.append(item)
                used += cost
            elif alone <= room:
                full = True
                break
    return used


def _show(sections: Sequence[Section], lines: Sequence[Line]) -> int:
    for section in sections:
        section.shown = [item for one, item in lines if one is section]
        section.total = max(section.total, len(section.shown))
    return sum(item.cost for _section, item in lines) + sum(len(one.heading) for one in sections if one.shown)


def _drop_last(lines: list[Line]) -> int:
    section, _item = lines.pop()
    return section.shown.pop().cost + (0 if section.shown else len(section.heading))


def _closing(sections: Sequence[Section], budget: int) -> str:
    short = [section for section in sections if section.left_out]
    if not short:
        return ""
    each = "".join(f"- {one.title}: {_how_many([one])}. {one.fetch}\n" for one in short)
    if len(each) <= budget // 8:
        return f"\n## Left out: {_how_many(short)}\n{each}"
    return f"\nLeft out: {_how_many(short)}. Raise `budget`, or GET /memory, /tasks, /letters.\n"


def _how_many(sections: Sequence[Section]) -> str:
    exact = all(section.left_out_exact for section in sections)
    return f"{'' if exact else 'at least '}{sum(section.left_out for section in sections)}"
