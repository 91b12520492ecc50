"""A person's reason for rejecting a request, kept as a correction for review."""

from django.utils.translation import gettext as _

from governance.services import writing
from governance.services.routing import Note, check
from messaging.models import Confirmation
from portal.actors import Actor
from portal.errors import Invalid, Refusal
from tasks.selectors.tasks import whole_tasks


def stage_feedback(*, actor: Actor, confirmation: Confirmation) -> str:
    """Returns the ref of the candidate, or of what already holds the text."""
    task = confirmation.task_id
    note = Note(
        type="explicit_correction",
        text=confirmation.feedback,
        project=confirmation.project.address,
        task=task if task and whole_tasks(actor).filter(pk=task).exists() else None,
    )
    try:
        proposal = check(actor, note)
    except Refusal as refusal:
        cause = " ".join(refusal.extra.get("fields", {}).get("text", [])) or refusal.detail
        advice = _("This cannot be kept as a correction, so nothing was decided. Reword it, or untick the box.")
        raise Invalid.field("feedback", f"{advice} {cause}") from None
    return writing.keep(proposal, cites=[confirmation.pk]).memory.ref
