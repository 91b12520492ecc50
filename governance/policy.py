"""Where each type of memory goes, and what it takes to move it up. docs/reference/memory.md shows the same tables."""

from dataclasses import dataclass
from datetime import timedelta

from governance.models import MemoryClass as Class
from governance.models import Signal


@dataclass(frozen=True, slots=True)
class Route:
    """`to` is where an agent's write goes. `bound_for` is where a person may take it, and where a person's own goes."""

    to: Class
    reason: str
    bound_for: Class | None = None


_LASTING = Route(Class.LONG_TERM, "It should stay true, so it is long-term memory.")
_DAILY = Route(Class.DAILY, "It is a record of today, so it is daily memory.")
_UNPROVEN = Route(Class.CANDIDATES, "One case is not a lesson, so it is a candidate until a person reviews it.")
_LESSON = Route(Class.LESSONS, "Two closed tasks stand behind it, so it is a reusable lesson.")
_LOCAL = Route(Class.PROJECT_FACTS, "It is true of this project only, so it is a project fact.")
_STATE = Route(Class.STATE, "It is your current state, and replaces the last value of this type and key.")
_RULE_REASON = "Only a person makes a rule, so it is a candidate until one reviews it."

ROUTES = {
    "stable_preference": _LASTING,
    "stable_fact": _LASTING,
    "key_event": _DAILY,
    "interim_progress": _DAILY,
    "explicit_correction": _UNPROVEN,
    "emerging_pattern": _UNPROVEN,
    "cross_task_lesson": _LESSON,
    "domain_lesson": _LESSON,
    "project_fact": _LOCAL,
    "project_exception": _LOCAL,
    "boundary": _STATE,
    "current_state": _STATE,
    "recovery_hint": Route(Class.BUFFER, "It helps you resume, so it stays until the task ends, for 7 days at most."),
    "tool_gotcha": Route(Class.CANDIDATES, _RULE_REASON, bound_for=Class.TOOL_RULES),
    "workflow_rule": Route(Class.CANDIDATES, _RULE_REASON, bound_for=Class.SYSTEM_RULES),
    "behaviour_style": Route(Class.CANDIDATES, _RULE_REASON, bound_for=Class.SYSTEM_RULES),
}
NEVER_KEPT = {
    "small_talk": "Small talk is not kept. Store only what would change how work is done.",
    "guess": "A guess is not kept. Check it first, or store what you saw as an `emerging_pattern`.",
}
# The type that stands for a class, where a skill's contract or a person names only the class.
TYPE_OF_CLASS = {
    Class.SYSTEM_RULES: "workflow_rule",
    Class.TOOL_RULES: "tool_gotcha",
    Class.LONG_TERM: "stable_fact",
    Class.LESSONS: "cross_task_lesson",
    Class.PROJECT_FACTS: "project_fact",
    Class.STATE: "current_state",
    Class.DAILY: "key_event",
    Class.BUFFER: "recovery_hint",
    Class.CANDIDATES: "emerging_pattern",
}

RULES = [Class.SYSTEM_RULES, Class.TOOL_RULES]
# These merge, are compared with their near-duplicates, and may be global unless they are project facts.
LASTING = [*RULES, Class.LONG_TERM, Class.LESSONS, Class.PROJECT_FACTS]
# These belong to one role, whoever else may read them.
PERSONAL = [Class.STATE, Class.BUFFER]
# These record a moment. They are appended, and a key replaces nothing.
DATED = [Class.DAILY, Class.BUFFER]

CANDIDATE_SIGNALS = [Signal.RECURS, Signal.GENERALISES, Signal.DECLARED_LASTING, Signal.AFFECTS_JUDGEMENT]
AGENT_SIGNALS = [Signal.GENERALISES, Signal.AFFECTS_JUDGEMENT]
DAILY_SIGNALS = [Signal.STILL_VALID, Signal.RECURS, Signal.AFFECTS_JUDGEMENT, Signal.STABLE_PATTERN]
SIGNALS_NEEDED = 2
# The promotions of an entry. A candidate's one destination follows from its type.
PROMOTIONS: dict[str, list[Class]] = {Class.LESSONS: RULES, Class.DAILY: [Class.LONG_TERM]}

TASKS_BEHIND_A_LESSON = 2
DAYS_TO_CONSOLIDATE = 3
REVIEW_EVERY = timedelta(days=7)
BUFFER_LIFE = timedelta(days=7)
# Long enough for Monday's briefing to hold Friday's notes.
RECENT = timedelta(days=4)
# Two pieces of evidence on either side of midnight are one occasion, unless this much lies between them.
SEPARATE_OCCASIONS = timedelta(hours=1)
