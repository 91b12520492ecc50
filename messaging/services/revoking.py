"""Taking an approval back, and telling everyone who may be relying on it."""

import json

from django.utils import timezone
from django.utils.translation import gettext as _

from messaging import events
from messaging.errors import WrongStatus
from messaging.models import Confirmation, ConfirmationStatus, Letter
from messaging.selectors.citations import confirmations_shown_to
from messaging.selectors.confirmations import get_confirmation
from messaging.services.delivery import deliver, send_system_letter
from portal import limits
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.extensions import ExtensionPoint
from portal.models import Project, Role
from portal.services import audit
from portal.text.checks import require_text


@ExtensionPoint
def confirmation_revoked(*, actor: Actor, confirmation: Confirmation) -> None:
    """Undo what can still be undone of what the approval did."""


@ExtensionPoint
def others_relying_on(confirmation: Confirmation) -> dict[Role, int]:
    """The roles that have it through a task, each with that task's id."""
    raise NotImplementedError


@write_transaction
def revoke(*, actor: Actor, confirmation_id: int, reason: str) -> Confirmation:
    person = actor.require_person()
    confirmation = get_confirmation(actor, confirmation_id, lock=True)
    require_text("reason", reason, limit=limits.FEEDBACK_CHARS)
    if confirmation.revoked_at:  # A repeat is harmless.
        return confirmation
    if confirmation.status != ConfirmationStatus.APPROVED or confirmation.imported:
        detail = _("%(ref)s is no approval by a person, so there is nothing to revoke.")
        raise WrongStatus(detail % {"ref": confirmation.ref}, status=confirmation.status)

    confirmation.status, confirmation.revoked_at = ConfirmationStatus.REVOKED, timezone.now()
    confirmation.revoked_by, confirmation.revoked_reason = person, reason
    confirmation.save(update_fields=["status", "revoked_at", "revoked_by", "revoked_reason"])
    audit.record(actor=actor, verb="revoked", subject=confirmation)
    confirmation_revoked(actor=actor, confirmation=confirmation)
    for to, task_id in _to_tell(confirmation).items():
        if isinstance(to, Project) or confirmations_shown_to(Actor(role=to)).filter(pk=confirmation.pk).exists():
            deliver(actor=actor, to=to, letter=_letter(confirmation, task_id))
        else:  # It knows of the approval only through a task, so it is told only the status.
            body = f"{confirmation.ref}, on which this task rested, is no longer an approval. Stop what rests on it."
            send_system_letter(to=to, subject=f"[event: revoked] {confirmation.ref}", body=body, task_id=task_id)
    events.confirmation_ended(actor=actor, confirmation=confirmation)
    return confirmation


def _to_tell(confirmation: Confirmation) -> dict[Role | Project, int | None]:
    """Each once, with the task that it concerns for them. A project stands for its people."""
    told: dict[Role | Project, int | None] = {confirmation.asker or confirmation.project.lead: confirmation.task_id}
    citing = Letter.objects.filter(cites=confirmation, withheld=False).order_by("pk")
    # A recorded decision was announced to the lead of that time.
    announcing = Letter.objects.filter(project=confirmation.project_id, confirmation=confirmation)
    for letters in [citing] if confirmation.asker else [citing, announcing]:
        for letter in letters.select_related("sender__project", "recipient__project", "project").defer("body"):
            for party in (letter.recipient or letter.project, letter.sender):
                if party and party != confirmation.project:
                    told.setdefault(party, letter.task_id)
    for roles in others_relying_on(confirmation):
        for role, task_id in roles.items():
            told[role] = task_id
    return {to: task_id for to, task_id in told.items() if not _is_archived(to)}


def _is_archived(party: Role | Project) -> bool:
    return party.archived or (isinstance(party, Role) and party.project.archived)


def _letter(confirmation: Confirmation, task_id: int | None) -> Letter:
    """The subject is quoted, so that an agent's words do not borrow the authority of this letter."""
    called = json.dumps(confirmation.subject, ensure_ascii=False)
    lines = [
        f"{confirmation.revoked_by} revoked {confirmation.ref}, which is called {called}.",
        "It is no longer an approval, and cannot be cited. Stop what rests on it, and say what is already done.",
        f"Reason: {confirmation.revoked_reason}",
    ]
    return Letter(
        type="decision",
        subject=f"[decision: revoked] {confirmation.ref}",
        body="\n\n".join(lines),
        task_id=task_id,
        confirmation=confirmation,
    )
