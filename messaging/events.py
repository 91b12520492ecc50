"""What letters and confirmations tell people outside the portal."""

from django.utils.translation import gettext_lazy as _

from messaging.models import Confirmation, Letter
from messaging.models.confirmations import DECIDED
from messaging.services.notifications import EventKind, notify
from portal.actors import SYSTEM, Actor

EVENTS = {
    "confirmation.asked": EventKind(
        label=_("A confirmation waits for a decision"),
        wording=_("{who} asks for your decision in {project}"),
        needs_person=True,
    ),
    "confirmation.decided": EventKind(
        label=_("A confirmation is approved, rejected, answered or revoked"),
        wording=_("{who} decided on a request in {project}"),
    ),
    "letter.received": EventKind(
        label=_("A letter to a person arrives"), wording=_("{who} wrote to you in {project}"), needs_person=True
    ),
    "letter.held": EventKind(
        label=_("The circuit breaker stops an exchange"),
        wording=_("Agents in {project} keep answering each other, and were stopped"),
        needs_person=True,
    ),
    "letter.died": EventKind(
        label=_("A letter could not be delivered"),
        wording=_("A letter in {project} was never finished and needs you"),
        needs_person=True,
    ),
    "digest.daily": EventKind(
        label=_("Each morning: what was finished, what went wrong and what was spent"),
        wording=_("The day in {project}"),
    ),
}


def confirmation_asked(confirmation: Confirmation) -> None:
    _about_confirmation("confirmation.asked", confirmation, Actor(role=confirmation.asker))


def confirmation_ended(*, actor: Actor, confirmation: Confirmation) -> None:
    if confirmation.status in DECIDED:
        _about_confirmation(
            "confirmation.decided",
            confirmation,
            actor,
            status=confirmation.status,
            option=confirmation.option or None,
            decided_by=actor.name,
            task=confirmation.task_id,
        )


def letter_reached_people(letter: Letter) -> None:
    # The portal's letters about a task repeat an event that the board has already queued.
    if letter.sender or letter.person or letter.task_id is None:
        _about_letter("letter.received", letter, Actor(role=letter.sender, user=letter.person))


def letter_held(letter: Letter) -> None:
    _about_letter("letter.held", letter, SYSTEM, page="chain/")


def letter_died(letter: Letter) -> None:
    _about_letter("letter.died", letter, SYSTEM)


def _about_confirmation(event: str, confirmation: Confirmation, who: Actor, **data: object) -> None:
    notify(
        event=event,
        project_ids=[confirmation.project_id],
        who=who,
        about=confirmation.ref,
        # No pattern finds every secret that a command can hold, so none of it leaves the portal.
        title="Permission to run a command or use a tool" if confirmation.relayed else confirmation.subject,
        path=f"/admin/messaging/confirmation/{confirmation.pk}/",
        data={"from": confirmation.from_address, "type": confirmation.type, **data},
    )


def _about_letter(event: str, letter: Letter, who: Actor, page: str = "") -> None:
    notify(
        event=event,
        project_ids=[letter.project_id, letter.sender_project_id if letter.withheld else None],
        who=who,
        about=letter.ref,
        title=letter.subject,
        path=f"/admin/messaging/letter/{letter.pk}/{page}",
        data={"from": letter.from_address, "to": letter.to_address, "type": letter.type},
    )
