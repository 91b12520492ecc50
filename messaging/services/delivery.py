"""Puts a letter in its mailbox, inside the caller's transaction. This is where authority is stamped."""

from collections.abc import Mapping, Sequence
from copy import deepcopy

from messaging import events
from messaging.models import Authority, File, Letter, LetterStatus
from messaging.models.letters import mailbox_topic
from messaging.services.files import attach
from portal import limits
from portal.actors import SYSTEM, Actor
from portal.db import wakeups
from portal.models import Project, Role
from portal.services import audit


def deliver(*, actor: Actor, to: Role | Project, letter: Letter, files: Sequence[File] = ()) -> Letter:
    """`to` is a role, or a project to reach the people responsible for it."""
    letter.authority = Authority.PEER if actor.role else Authority.HUMAN if actor.user else Authority.SYSTEM
    letter.sender, letter.person = actor.role, actor.user
    letter.recipient, letter.project = (to, to.project) if isinstance(to, Role) else (None, to)
    if actor.role and actor.role.project_id != letter.project_id:
        letter.sender_project = actor.role.project
    if actor.role and 0 < actor.role.project.max_hops < letter.hops:
        letter.status, letter.withheld = LetterStatus.HELD, True
    letter.save()
    attach(letter, files)
    audit.record(actor=actor, verb="held" if letter.withheld else "sent", subject=letter, to=letter.to_address)
    if not letter.withheld:
        announce(letter)
    elif not Letter.objects.filter(status=LetterStatus.HELD, chain_root=letter.chain, pk__lt=letter.pk).exists():
        events.letter_held(letter)
    return letter


def deliver_copies(
    *, actor: Actor, to: Mapping[Role | Project, bool], letter: Letter, files: Sequence[File]
) -> list[Letter]:
    """One copy of an unsent letter for each recipient, in one thread and one chain. `to` gives each its `to_lead`."""
    copies: list[Letter] = []
    for recipient, to_lead in to.items():
        copy = deepcopy(letter)
        copy.to_lead = to_lead
        copies.append(deliver(actor=actor, to=recipient, letter=copy, files=files))
        if letter.first_copy is None:
            letter.first_copy = copy.first_copy = copy.pk
            letter.thread_root, letter.chain_root = copy.thread, copy.chain
            copy.save(update_fields=["first_copy"])
    return copies


def announce(letter: Letter) -> None:
    """Tell the recipient that this letter is there to be taken."""
    if letter.recipient_id:
        wakeups.publish(mailbox_topic(letter.recipient_id))
    else:
        events.letter_reached_people(letter)


def send_system_letter(
    *,
    to: Role | Project,
    subject: str,
    body: str,
    task_id: int | None = None,
    about: Letter | None = None,
    to_lead: bool = False,
) -> Letter:
    """An `event` letter from the portal. One that is `about` a letter joins its thread."""
    letter = Letter(type="event", subject=subject[: limits.LINE_CHARS], body=body, task_id=task_id, to_lead=to_lead)
    if about:
        letter.in_reply_to, letter.thread_root = about.pk, about.thread
    return deliver(actor=SYSTEM, to=to, letter=letter)
