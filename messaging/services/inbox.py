"""What a recipient does with its letters: claim, finish, release, extend and recover them."""

import json
from collections.abc import Sequence
from datetime import timedelta
from itertools import accumulate

from django.db import connection
from django.db.models import F, prefetch_related_objects
from django.utils import timezone
from django.utils.translation import gettext as _

from messaging.errors import NotClaimed, WrongStatus
from messaging.models import Letter, LetterStatus
from messaging.selectors.letters import claimable_by, get_letter
from messaging.services.delivery import announce
from messaging.services.hops import note_taken
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.errors import Forbidden
from portal.models import Role
from portal.services import audit
from portal.services.leases import require_latest_attempt
from portal.services.pausing import claiming_role

LEASE_SECONDS = 900
# About what a letter takes in JSON besides its subject and body.
_ENVELOPE_BYTES = 700


@write_transaction
def claim_letters(
    *,
    actor: Actor,
    limit: int = 10,
    lease_seconds: int = LEASE_SECONDS,
    type: str | None = None,
    only: Sequence[int] | None = None,
    max_bytes: int | None = None,
) -> list[Letter]:
    role = claiming_role(actor)
    unread = claimable_by(role) if type is None else claimable_by(role).filter(type=type)
    unread = unread if only is None else unread.filter(pk__in=only)
    oldest = unread.select_related("sender__project").order_by("id")
    letters = list(oldest.select_for_update(of=["self"], skip_locked=True)[:limit])
    if not letters and connection.features.has_select_for_update:
        # If all are locked, wait. The holder may leave them unread and wake nobody, as a claim with `max_bytes` does.
        letters = list(oldest.select_for_update(of=["self"])[:limit])
    if not letters:
        return []
    if max_bytes is not None:
        fitting = sum(total <= max_bytes for total in accumulate(map(_size, letters)))
        letters = letters[: max(fitting, 1)]
    now = timezone.now()
    lease = {
        "status": LetterStatus.IN_PROGRESS,
        "claimed_at": now,
        "claimed_with": actor.token_id,
        "lease_expires_at": now + timedelta(seconds=lease_seconds),
    }
    Letter.objects.filter(pk__in=[letter.pk for letter in letters]).update(attempt=F("attempt") + 1, **lease)
    for letter in letters:
        vars(letter).update(lease, attempt=letter.attempt + 1)
        letter.recipient = role
    prefetch_related_objects([letter for letter in letters if letter.person_id], "person")
    note_taken(role, letters[-1])
    audit.record_each(actor=actor, verb="claimed", subjects=letters)
    return letters


@write_transaction
def finish_letter(*, actor: Actor, letter_id: int, attempt: int | None = None) -> Letter:
    letter = _lock_as_recipient(actor, letter_id, attempt)
    if letter.status != LetterStatus.DONE:  # A repeat is harmless: the first answer may have been lost.
        if not letter.can_move_to(LetterStatus.DONE):
            raise wrong_status(letter)
        if actor.role and not letter.attempt:  # An agent that never claims must not slip past the breaker.
            note_taken(actor.role, letter)
        letter.move_to(LetterStatus.DONE)
        audit.record(actor=actor, verb="finished", subject=letter)
    return letter


@write_transaction
def release_letter(*, actor: Actor, letter_id: int, attempt: int | None = None) -> Letter:
    letter = _lock_as_recipient(actor, letter_id, attempt)
    if letter.status != LetterStatus.UNREAD:
        _require_claimed(letter)
        letter.move_to(LetterStatus.UNREAD)
        audit.record(actor=actor, verb="released", subject=letter)
        announce(letter)
    return letter


@write_transaction
def extend_letter(
    *, actor: Actor, letter_id: int, attempt: int | None = None, lease_seconds: int = LEASE_SECONDS
) -> Letter:
    letter = _lock_as_recipient(actor, letter_id, attempt)
    _require_claimed(letter)
    letter.claimed_at = timezone.now()
    letter.lease_expires_at = letter.claimed_at + timedelta(seconds=lease_seconds)
    letter.save(update_fields=["claimed_at", "lease_expires_at"])
    audit.record(actor=actor, verb="extended", subject=letter)
    return letter


@write_transaction
def recover_own_letters(*, actor: Actor, older_than_seconds: int = LEASE_SECONDS) -> int:
    """A restarted agent takes back what its earlier self claimed. This does not count as an expiry."""
    cutoff = timezone.now() - timedelta(seconds=older_than_seconds)
    claimed = Letter.objects.filter(status=LetterStatus.IN_PROGRESS, recipient=actor.require_role())
    letters = list(claimed.filter(claimed_at__lte=cutoff).select_for_update().defer("body").order_by("id"))
    for letter in letters:
        take_back(letter, LetterStatus.UNREAD)
    audit.record_each(actor=actor, verb="recovered", subjects=letters)
    return len(letters)


def take_back(letter: Letter, status: LetterStatus) -> None:
    """End a claim without its holder's knowledge."""
    letter.lost_attempt = letter.lost_attempt or letter.attempt
    letter.move_to(status)
    if status == LetterStatus.UNREAD:
        announce(letter)


def wrong_status(letter: Letter) -> WrongStatus:
    detail = _("%(ref)s is now “%(status)s”, so nothing was changed.")
    return WrongStatus(detail % {"ref": letter.ref, "status": letter.get_status_display()}, status=letter.status)


def unread_count(role: Role) -> dict[str, int]:
    return {"unread": claimable_by(role).count()}


def _size(letter: Letter) -> int:
    return len(json.dumps([letter.subject, letter.body], ensure_ascii=False).encode()) + _ENVELOPE_BYTES


def _lock_as_recipient(actor: Actor, letter_id: int, attempt: int | None) -> Letter:
    letter = get_letter(actor, letter_id, lock=True)
    if letter.status == LetterStatus.HELD:
        actor.require_person()
    if letter.recipient != actor.role:
        raise Forbidden(
            _("Only its recipient, %(to)s, can do this to %(ref)s.") % {"to": letter.to_address, "ref": letter.ref}
        )
    require_latest_attempt(letter, attempt)
    return letter


def _require_claimed(letter: Letter) -> None:
    if letter.status != LetterStatus.IN_PROGRESS:
        advice = " Claim it first." if letter.status == LetterStatus.UNREAD else ""
        raise NotClaimed(f"{letter.ref} is {letter.status}, so nobody holds it.{advice}", status=letter.status)
