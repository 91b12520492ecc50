"""A change of lead: what was written to the lead as such follows the office."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from messaging.models import Letter, LetterStatus
from messaging.models.letters import UNFINISHED
from messaging.selectors.letters import with_parties
from messaging.services.delivery import announce, send_system_letter
from portal.actors import SYSTEM, Actor
from portal.db.transactions import write_transaction
from portal.models import Role
from portal.refs import listed
from portal.services import audit

_WAITING = [LetterStatus.UNREAD, LetterStatus.IN_PROGRESS]


def hand_over(*, actor: Actor, old: Role, new: Role) -> None:
    passed = _pass_on(actor, Letter.objects.filter(recipient=old, status__in=UNFINISHED), new)
    if not new.is_active:
        return
    refs = listed([letter.ref for letter in passed if letter.status == LetterStatus.UNREAD])
    news = f"{actor.name} (a person) made {new.address} the lead of {new.project.address}, in place of {old.address}."
    for_old, for_new = [news], [news]
    if refs:
        for_old.append(f"These letters have passed to it, so do no more work on them: {refs}.")
        for_new.append(f"These unfinished letters have passed to you: {refs}.")
    if new.is_hub:
        for_old.append("You are a member now, and write only to the new hub.")
        for_new.append("You are the hub now: you steer and review the unfinished tasks that it gave out.")
    for role, sentences in ((old, for_old), (new, for_new)):
        send_system_letter(to=role, subject=f"[event: lead-changed] {new.project.address}", body=" ".join(sentences))


@write_transaction
def pass_on_late_letters() -> None:
    """On PostgreSQL a letter can be written to a lead in the very instant that it is replaced."""
    late = Letter.objects.filter(status__in=_WAITING, to_lead=True, recipient__is_lead=False)
    for lead in Role.objects.filter(is_lead=True, project__in=late.values("project")).select_related("project"):
        _pass_on(SYSTEM, late.filter(project=lead.project), lead)


def _pass_on(actor: Actor, letters: QuerySet[Letter], lead: Role) -> list[Letter]:
    letters = letters.filter(to_lead=True)
    # Nobody gets their own letter, or one letter twice. The old lead can still answer these.
    has_a_copy = Exists(Letter.objects.filter(first_copy=OuterRef("first_copy"), recipient=lead))
    letters.filter(Q(sender=lead) | Q(has_a_copy)).update(to_lead=False)

    passed = list(with_parties(letters).select_for_update(of=["self"]).defer("body").order_by("id"))
    for letter in passed:
        letter.recipient = lead
        if letter.status == LetterStatus.IN_PROGRESS:
            letter.move_to(LetterStatus.UNREAD)
    # No earlier holder can reach them now, so the new lead starts with a clean record.
    Letter.objects.filter(pk__in=[letter.pk for letter in passed]).update(recipient=lead, lost_attempt=0, expiries=0)
    audit.record_each(actor=actor, verb="passed on", subjects=passed)
    if passed:
        announce(passed[0])
    return passed
