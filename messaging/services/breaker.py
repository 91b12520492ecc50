"""What a person does with letters that the circuit breaker holds."""

from messaging.models import Letter, LetterStatus
from messaging.selectors.letters import get_letter, held_with
from messaging.services.delivery import announce, send_system_letter
from messaging.services.hops import restart_count
from messaging.services.inbox import wrong_status
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.services import audit


@write_transaction
def release_held_letter(*, actor: Actor, letter_id: int) -> Letter:
    return _let_through(actor, _lock_held(actor, letter_id))


@write_transaction
def settle_chain(*, actor: Actor, letter_id: int, up_to: int, let_through: bool) -> list[Letter]:
    """Release or drop what is held in this letter's chain, as far as the last letter that the person was shown.

    Returns each letter once, however many copies it has.
    """
    held = held_with(actor, _lock_held(actor, letter_id)).filter(pk__lte=up_to).select_for_update(of=["self"])
    letters: dict[int, list[Letter]] = {}
    for copy in held:
        letters.setdefault(copy.first_copy or copy.pk, []).append(copy)
    for copies in letters.values():
        if let_through:
            for copy in copies:
                _let_through(actor, copy)
        else:
            drop_held(actor, *copies)
    return [copies[0] for copies in letters.values()]


def _lock_held(actor: Actor, letter_id: int) -> Letter:
    actor.require_person()
    letter = get_letter(actor, letter_id, lock=True)
    if letter.status != LetterStatus.HELD:
        raise wrong_status(letter)
    return letter


def _let_through(actor: Actor, letter: Letter) -> Letter:
    letter.withheld, letter.hops = False, 0
    letter.move_to(LetterStatus.UNREAD)
    if letter.sender:
        restart_count(letter.sender)
    audit.record(actor=actor, verb="released", subject=letter)
    announce(letter)
    return letter


def drop_held(actor: Actor, letter: Letter, *other_copies: Letter) -> Letter:
    copies = [letter, *other_copies]
    for copy in copies:
        copy.move_to(LetterStatus.DROPPED)
    audit.record_each(actor=actor, verb="dropped", subjects=copies)
    if letter.sender and letter.sender.is_active:
        to = ", ".join(copy.to_address for copy in copies)
        send_system_letter(
            to=letter.sender,
            subject=f"[event: dropped] {letter.ref}",
            body=f"{actor.name} ended this exchange. {to} will not get {letter.ref}. Do not resend it.",
            task_id=letter.task_id,
            about=letter,
        )
    return letter
