"""Letters whose holders die: they come back, and in the end they go to a person."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from messaging import events
from messaging.models import Authority, Letter, LetterStatus
from messaging.models.letters import UNFINISHED
from messaging.selectors.letters import get_letter, received_by, with_parties
from messaging.services.breaker import drop_held
from messaging.services.delivery import announce, send_system_letter
from messaging.services.inbox import finish_letter, take_back, wrong_status
from portal.actors import SYSTEM, Actor
from portal.db.follow_ups import follow_up
from portal.db.transactions import write_transaction
from portal.db.turns import in_batches
from portal.errors import Forbidden
from portal.models import Role
from portal.selectors.addresses import require_active
from portal.selectors.book import projects_visible_to
from portal.services import audit

FATAL_EXPIRY = 5


@in_batches
def recover_stale_letters(size: int) -> int:
    stale = Letter.objects.filter(status=LetterStatus.IN_PROGRESS, lease_expires_at__lte=timezone.now())
    letters = list(with_parties(stale).select_for_update(of=["self"], skip_locked=True).defer("body")[:size])
    for letter in letters:
        expire_claim(letter)
    return len(letters)


def expire_claim(letter: Letter) -> None:
    letter.expiries += 1
    if letter.expiries < FATAL_EXPIRY:
        take_back(letter, LetterStatus.UNREAD)
        audit.record(actor=SYSTEM, verb="expired", subject=letter, attempt=letter.attempt)
    else:
        _fail(SYSTEM, letter, f"It was claimed and its lease ran out {FATAL_EXPIRY} times. A person can requeue it.")
        events.letter_died(letter)


def fail_letters_to(*, actor: Actor, roles: list[Role]) -> None:
    _fail_letters(actor, list(_unsettled().filter(recipient__in=roles).values_list("pk", flat=True)))


def _unsettled() -> QuerySet[Letter]:
    unfinished = Letter.objects.filter(status__in=UNFINISHED).order_by("id")
    return unfinished.filter(Q(authority=Authority.SYSTEM) | ~Q(status=LetterStatus.DEAD))


@follow_up("fail letters to archived roles", weight=lambda pk: 0.5)
def _fail_letters(actor: Actor, pks: Sequence[int]) -> None:
    """The portal's own notices are dropped: nobody waits for their answer, so a person has nothing to decide."""
    for letter in with_parties(_unsettled().filter(pk__in=pks)).select_for_update(of=["self"]).defer("body"):
        if letter.recipient and letter.recipient.is_active:  # Restored since, or passed to a new lead.
            continue
        if letter.authority == Authority.SYSTEM:
            take_back(letter, LetterStatus.DROPPED)
            audit.record(actor=actor, verb="dropped", subject=letter)
        else:
            _fail(actor, letter, "That role has been archived. Write to another.")


@write_transaction
def requeue_letter(*, actor: Actor, letter_id: int) -> Letter:
    actor.require_person()
    letter = get_letter(actor, letter_id, lock=True)
    _require_dead(actor, letter)
    if letter.recipient:
        require_active(letter.recipient)
    letter.expiries, letter.withheld = 0, False
    letter.move_to(LetterStatus.UNREAD)
    audit.record(actor=actor, verb="requeued", subject=letter)
    announce(letter)
    _finish_notices(actor, letter)
    if letter.sender and letter.sender.is_active:
        send_system_letter(
            to=letter.sender,
            subject=f"[event: requeued] {letter.ref}",
            body=f"{actor.name} put {letter.ref} back in the inbox of {letter.to_address}. Do not resend it.",
            task_id=letter.task_id,
            about=letter,
        )
    return letter


@write_transaction
def drop_letter(*, actor: Actor, letter_id: int) -> Letter:
    """Give up on a dead letter, or on one that the circuit breaker holds."""
    actor.require_person()
    letter = get_letter(actor, letter_id, lock=True)
    if letter.status == LetterStatus.HELD:
        return drop_held(actor, letter)
    _require_dead(actor, letter)
    letter.move_to(LetterStatus.DROPPED)
    audit.record(actor=actor, verb="dropped", subject=letter)
    _finish_notices(actor, letter)
    return letter


def _finish_notices(actor: Actor, letter: Letter) -> None:
    """Whoever decides on a person's dead letter needs no notice that it died."""
    unread = Letter.objects.filter(received_by(actor), status=LetterStatus.UNREAD)
    for notice in unread.filter(authority=Authority.SYSTEM, in_reply_to=letter.pk):
        finish_letter(actor=actor, letter_id=notice.pk)


def _require_dead(actor: Actor, letter: Letter) -> None:
    if not projects_visible_to(actor).filter(pk=letter.project_id).exists():
        raise Forbidden(_("Only someone responsible for %(to)s decides this.") % {"to": letter.to_address})
    if letter.status != LetterStatus.DEAD:
        raise wrong_status(letter)


def _fail(actor: Actor, letter: Letter, reason: str) -> None:
    take_back(letter, LetterStatus.DEAD)
    audit.record(actor=actor, verb="failed", subject=letter)
    if letter.authority == Authority.SYSTEM or (letter.sender and not letter.sender.is_active):
        return
    send_system_letter(
        to=letter.sender or letter.project,
        subject=f"[event: delivery-failed] {letter.ref}",
        body=f"{letter.to_address} did not finish your letter {letter.ref}. {reason}",
        task_id=letter.task_id,
        about=letter,
    )
