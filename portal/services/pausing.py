from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from portal import limits
from portal.errors import Invalid
from portal.models import Project, Role
from portal.text.checks import require_text


def with_pause_reason(subject: Project | Role, wanted: Mapping[str, Any]) -> dict[str, Any]:
    """The changes wanted, so that a reason lasts only as long as its pause."""
    reason = wanted.get("pause_reason", subject.pause_reason)
    require_text("pause_reason", reason, limit=limits.PAUSE_REASON_CHARS, blank=True)
    paused = wanted.get("paused", subject.paused)
    if reason.strip() and not paused and "paused" not in wanted:
        raise Invalid.field("pause_reason", _("A reason goes with a pause. Set `paused` to true as well."))
    return {**wanted, "pause_reason": reason if paused and reason.strip() else ""}
