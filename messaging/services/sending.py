"""Writing and answering letters."""

import re
from collections.abc import Sequence

from django.utils.translation import gettext as _

from messaging import board
from messaging.errors import WrongSender
from messaging.models import Authority, Letter
from messaging.selectors.letters import get_letter
from messaging.services.citations import citable, cite
from messaging.services.delivery import deliver, deliver_copies
from messaging.services.files import files_to_attach
from messaging.services.hops import count_copies, count_hops
from messaging.services.inbox import finish_letter
from messaging.services.recipients import Recipients, resolve_recipients
from portal import limits
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.errors import Invalid
from portal.models import Role
from portal.text import names
from portal.text.checks import require_body, require_line, require_slug
from portal.text.spelling import fold

_DERIVED_SUBJECT_CHARS = 120
_RE_PREFIXES = re.compile(r"^(?:\s*re:\s*)+", re.IGNORECASE)


@write_transaction
def send_letter(
    *,
    actor: Actor,
    body: str,
    to: str | None = None,
    cc: Sequence[str] = (),
    subject: str = "",
    type: str = "note",
    in_reply_to: int | None = None,
    settle: bool = False,
    attempt: int | None = None,
    task: int | None = None,
    attachments: Sequence[int] = (),
    cites: Sequence[int] = (),
    signed_as: str | None = None,
) -> Letter:
    """Each recipient gets a copy of its own. Returns the first."""
    if signed_as is not None:
        _require_own_signature(actor, signed_as)
    require_body("body", body)
    require_line("subject", subject, blank=True)
    require_slug("type", type)
    board.require_task(actor, task)
    answered = get_letter(actor, in_reply_to) if in_reply_to else None
    recipients = resolve_recipients(actor, _other_party(actor, answered) if to is None else to, cc, answered)
    files = files_to_attach(actor, attachments)
    citations = citable(actor, cites)
    if settle:
        _settle(actor, answered, recipients, attempt)

    letter = Letter(
        type=type, subject=subject if subject.strip() else _subject(body, answered), body=body, task_id=task
    )
    if answered:
        letter.in_reply_to, letter.thread_root = answered.pk, answered.thread
        letter.task_id = task or answered.task_id
    if len(recipients) > 1:
        if actor.role:
            count_copies(actor.role, list(recipients), letter, answered)
        copies = deliver_copies(actor=actor, to=recipients, letter=letter, files=files)
    else:
        [(recipient, letter.to_lead)] = recipients.items()
        if actor.role and isinstance(recipient, Role):
            count_hops(actor.role, recipient, letter, answered)
        copies = [deliver(actor=actor, to=recipient, letter=letter, files=files)]
    for copy in copies:
        cite(copy, citations)
    return copies[0]


def _require_own_signature(actor: Actor, signed_as: str) -> None:
    own = [actor.address]
    if actor.role:
        own += [actor.role.name, *([actor.role.project.address] if actor.role.is_lead else [])]
    if fold(signed_as).strip() not in map(fold, own):
        raise WrongSender(f"This token writes as {actor.address} and as nobody else. Leave `from` out.")


def _other_party(actor: Actor, answered: Letter | None) -> str:
    if answered is None:
        raise Invalid.field("to", _("Say whom this is for, or name the letter that it answers."))
    own = answered.sender_id == actor.role.pk if actor.role else answered.authority == Authority.HUMAN
    address = answered.to_address if own else answered.from_address
    if address == names.SYSTEM:
        raise Invalid.field("to", _("The portal wrote that letter and reads no replies. Say whom this is for."))
    return address


def _settle(actor: Actor, answered: Letter | None, recipients: Recipients, attempt: int | None) -> None:
    addresses = {one.address if isinstance(one, Role) else names.HUMAN for one in recipients}
    if answered is None or answered.from_address not in addresses:
        raise Invalid.field("settle", _("Only a reply to a letter's own sender can settle it."))
    finish_letter(actor=actor, letter_id=answered.pk, attempt=attempt)


def _subject(body: str, answered: Letter | None) -> str:
    if answered:
        return f"Re: {_RE_PREFIXES.sub('', answered.subject)}"[: limits.LINE_CHARS]
    return body.lstrip()[:_DERIVED_SUBJECT_CHARS].splitlines()[0].rstrip()
