"""What goes with a pause: its reason, and that no claim succeeds after it, or after an archive."""

from collections.abc import Mapping
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from portal import limits
from portal.actors import Actor
from portal.db.prepared import Select, Slot, execute
from portal.db.transactions import take_advisory_lock
from portal.errors import Invalid
from portal.models import Project, Role
from portal.services.tokens import require_not_archived
from portal.text.checks import require_text


def with_pause_reason(subject: Project | Role, wanted: Mapping[str, Any]) -> dict[str, Any]:
    """The changes wanted, so that a reason lasts only as long as its pause."""
    reason = wanted.get("pause_reason", subject.pause_reason)
    require_text("pause_reason", reason, limit=limits.PAUSE_REASON_CHARS, blank=True)
    paused = wanted.get("paused", subject.paused)
    if reason.strip() and not paused and "paused" not in wanted:
        raise Invalid.field("pause_reason", _("A reason goes with a pause. Set `paused` to true as well."))
    return {**wanted, "pause_reason": reason if paused and reason.strip() else ""}


def wait_for_claims(project: Project) -> None:
    """Before it or one of its roles is paused or archived. Take it after the project's row, and before its board."""
    take_advisory_lock(f"pausing:{project.pk}")


def hold_off_pausing(project_id: int) -> None:
    """Claims share this lock, so they do not wait for each other."""
    if connection.vendor == "postgresql":
        execute("SELECT pg_advisory_xact_lock_shared(hashtextextended(%s, 0))", [f"pausing:{project_id}"])


def claiming_role(actor: Actor) -> Role:
    """The actor's role, brought up to date: it was read with the token, before the transaction had its turn."""
    role = actor.require_role()
    hold_off_pausing(role.project_id)
    [now] = _role(pk=role.pk)
    vars(role).update(vars(now))
    require_not_archived(role)
    return role


@Select
def _role() -> QuerySet[Role]:
    return Role.objects.select_related("project").filter(pk=Slot("pk"))
