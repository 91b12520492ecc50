from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


class MemoryClass(models.TextChoices):
    SYSTEM_RULES = "system_rules", _("System rule")
    TOOL_RULES = "tool_rules", _("Tool rule")
    LONG_TERM = "long_term_memory", _("Long-term memory")
    LESSONS = "reusable_lessons", _("Lesson")
    PROJECT_FACTS = "project_facts", _("Project fact")
    STATE = "proactive_state", _("State")
    DAILY = "daily_memory", _("Daily note")
    BUFFER = "working_buffer", _("Working buffer")
    CANDIDATES = "learning_candidates", _("Candidate")


class Scope(models.TextChoices):
    """From the narrowest to the widest."""

    ROLE = "role", _("One role")
    PROJECT = "project", _("The project")
    GLOBAL = "global", _("Every project")


class Source(models.TextChoices):
    INTERNAL = "internal", _("first-hand")
    EXTERNAL = "external", _("outside source")


class Status(models.TextChoices):
    IN_FORCE = "in_force", _("in force")
    SUPERSEDED = "superseded", pgettext_lazy("memory", "superseded")
    RETIRED = "retired", _("retired")
    CLEARED = "cleared", _("cleared")
    COLLECTING = "collecting_evidence", _("collecting evidence")
    READY = "ready_for_promotion", _("ready for review")
    PROMOTED = "promoted", _("promoted")
    DISCARDED = "discarded", _("discarded")


OPEN_STAGES = [Status.COLLECTING, Status.READY]
STAGES = [*OPEN_STAGES, Status.PROMOTED, Status.DISCARDED]


class Signal(models.TextChoices):
    RECURS = "recurs", _("It recurs")
    GENERALISES = "generalises", _("It holds beyond one case")
    DECLARED_LASTING = "declared_lasting", _("It holds from now on")
    AFFECTS_JUDGEMENT = "affects_judgement", _("It changes how work is judged")
    STILL_VALID = "still_valid", _("It will still be true in two weeks")
    STABLE_PATTERN = "stable_pattern", _("It is a stable pattern")
