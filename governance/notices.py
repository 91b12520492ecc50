"""What people are told of memory outside the portal."""

from django.utils.translation import gettext_lazy as _

from governance.models import Memory
from messaging.services.notifications import EventKind, notify
from portal.actors import SYSTEM, Actor

EVENTS = {
    "memory.ready": EventKind(
        label=_("Memory is ready for review"), wording=_("Memory in {project} is ready for review"), needs_person=True
    ),
    "memory.overdue": EventKind(
        label=_("Reviews of memory are overdue"), wording=_("Reviews of memory in {project} are overdue")
    ),
}


def tell_ready(*, actor: Actor, candidate: Memory) -> None:
    notify(
        event="memory.ready",
        project_ids=[candidate.project_id],
        who=actor,
        about=candidate.ref,
        title=candidate.text,
        path=f"/admin/governance/memory/{candidate.pk}/",
        data={"signals": candidate.signals, "evidence_count": candidate.evidence_count},
    )


def tell_overdue(candidates: list[Memory]) -> None:
    """One notice for all of a project's, headed by the oldest."""
    notify(
        event="memory.overdue",
        project_ids=[candidates[0].project_id],
        who=SYSTEM,
        about=candidates[0].ref,
        title=candidates[0].text,
        path="/admin/governance/candidate/?queue=due",
        data={"candidates": [candidate.ref for candidate in candidates]},
    )
