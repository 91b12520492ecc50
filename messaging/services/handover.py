"""A change of lead: what was written to the lead as such follows the office."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from messaging.models import Letter, LetterStatus
from messaging.models.letters import UNFINISHED, mailbox_topic
from messaging.services.delivery import send_system_letter
from portal.actors import SYSTEM, Actor
from portal.db import wakeups
from portal.db.transactions import write_transaction
from portal.db.turns import update_each
from portal.models import Role
from portal.refs import Kind, listed
from portal.services import audit

_WAITING = [LetterStatus.UNREAD, LetterStatus.IN_PROGRESS]


def hand_over(*, actor: Actor, old: Role, new: Role) -> None:
    passed = _pass_on(actor, Letter.objects.filter(recipient=old, status__in=UNFINISHED), new)
    if not new.is_active:
        return
    refs = listed(passed)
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


def _pass_on(actor: Actor, letters: QuerySet[Letter], lead: Role) -> list[str]:
    """Returns the refs of those that the lead can now claim."""
    letters = letters.filter(to_lead=True)
    # Nobody gets their own letter, or one letter twice. The old lead can still answer these.
    has_a_copy = Exists(Letter.objects.filter(first_copy=OuterRef("first_copy"), recipient=lead))
    letters.filter(Q(sender=lead) | Q(has_a_copy)).update(to_lead=False)

    passed = list(letters.select_for_update(of=["self"]).order_by("id").values_list("pk", "status"))
    claimed = [pk for pk, status in passed if status == LetterStatus.IN_PROGRESS]
    update_each(Letter.objects.all(), claimed, status=LetterStatus.UNREAD, lease_expires_at=None)
    # No earlier holder can reach them now, so the new lead starts with a clean record.
    update_each(Letter.objects.all(), [pk for pk, _status in passed], recipient=lead, lost_attempt=0, expiries=0)
    if passed:
        wakeups.publish(mailbox_topic(lead.pk))
    named = [audit.Named(Kind.LETTER.ref(pk), lead.project_id) for pk, _status in passed]
    audit.record_any_number(actor, named, verb="passed on")
    return [Kind.LETTER.ref(pk) for pk, status in passed if status in _WAITING]
