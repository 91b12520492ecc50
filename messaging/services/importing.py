"""Stores mailbox files as letters and confirmations.

Agents could write anything into those files, so every letter is a peer's and no decision is a person's. They are
history rather than news: nobody is notified, and the circuit breaker counts none of them.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from messaging.mailbox_files import Mailbox, Message, read_mailboxes
from messaging.models import Authority, Confirmation, ConfirmationStatus, ImportedMessage, Letter, LetterStatus
from messaging.models.letters import mailbox_topic
from messaging.services.confirmations import EXPIRES_IN, digest_of
from messaging.services.inbox import LEASE_SECONDS
from portal.actors import Actor
from portal.db import search, wakeups
from portal.errors import Invalid
from portal.imports.kinds import Action, ImportKind, Problems, Report
from portal.models import Project, Role
from portal.selectors.book import get_project
from portal.services import audit
from portal.services.roles import create_role, update_role
from portal.text import names
from portal.text.spelling import fold

# The sender of whatever a file says that a person or the portal wrote.
UNVERIFIED = "unverified"
_UNVERIFIED_IS = "Imported messages that were signed “human” or “system”. Anyone could have written them."
_UNFINISHED = (LetterStatus.UNREAD, LetterStatus.IN_PROGRESS, ConfirmationStatus.PENDING)
_BATCH = 500


class _Team:
    """The project's roles by the names that the files use. One that is missing is made."""

    def __init__(self, actor: Actor, project: Project, mailboxes: Sequence[Mailbox], report: Report) -> None:
        self.actor, self.project, self.report = actor, project, report
        self.roles = {role.key: role for role in project.roles.all()}
        # The manager is the lead, unless the files show them to be two.
        if project.lead.key not in [fold(mailbox.role) for mailbox in mailboxes]:
            self.roles.setdefault("manager", project.lead)

    def named(self, name: str) -> Role:
        if names.looks_reserved(name):
            return self._unverified()
        if (key := fold(name)) not in self.roles:
            self.roles[key] = create_role(actor=self.actor, project=self.project.address, name=name)
            self.report.add("created", self.roles[key].address, _("a new role"))
        return self.roles[key]

    def _unverified(self) -> Role:
        if UNVERIFIED not in self.roles:
            self.named(UNVERIFIED)
            changes: dict[str, Any] = {"name": UNVERIFIED, "description": _UNVERIFIED_IS, "archived": True}
            self.roles[UNVERIFIED] = update_role(actor=self.actor, project=self.project.address, **changes)
            note = _("Messages signed “human” or “system” come from the role “unverified”, with no person's authority.")
            self.report.notes.append(note)
        if not self.roles[UNVERIFIED].archived:
            raise Invalid(_("This would come from the role “unverified”, which is in use. Archive it first."))
        return self.roles[UNVERIFIED]


def _store(*, actor: Actor, project: Project, rows: Sequence[Mailbox], report: Report) -> None:
    project = get_project(actor, project.address, lock=True)
    team, problems, now = _Team(actor, project, rows, report), Problems(), timezone.now()
    earlier = dict(ImportedMessage.objects.filter(project=project).values_list("key", "became"))
    letters: dict[str, Letter] = {}
    confirmations: dict[str, Confirmation] = {}
    for mailbox in rows:
        recipient = None
        if not mailbox.for_people:
            with problems.at(mailbox.file):
                names.require_name("role", mailbox.role)
                recipient = team.named(mailbox.role)
            if recipient is None:
                continue
        new = [message for message in mailbox.messages if message.key not in earlier]
        for message in new:
            with problems.at(message.where):
                sender = team.named(message.sender)
                _require_finishable(message, recipient or sender)
                if recipient:
                    letters[message.key] = _letter(message, sender, recipient, now)
                else:
                    confirmations[message.key] = _confirmation(message, sender, now)
        known = {earlier[message.key]: message for message in mailbox.messages if message.key in earlier}
        moved = _finish_letters(actor, recipient, known) if recipient else _end_confirmations(actor, project, known)
        _tell(report, mailbox, "created", new)
        _tell(report, mailbox, "updated", [known.pop(pk) for pk in moved])
        _tell(report, mailbox, "unchanged", list(known.values()))
    problems.refuse_if_any()

    _insert(actor, project, Letter, letters)
    _insert(actor, project, Confirmation, confirmations)
    wakeups.publish(project.topic, *{mailbox_topic(letter.recipient_id or 0) for letter in letters.values()})
    if any(not confirmation.is_pending for confirmation in confirmations.values()):
        report.notes.append(_("Decisions in human.json are marked as imported. No agent can cite them as approval."))


def _require_finishable(message: Message, holder: Role) -> None:
    if holder.archived and message.status in _UNFINISHED:
        cause = _("This is unfinished, and %(role)s is archived. Restore the role, or mark the message as finished.")
        raise Invalid(cause % {"role": holder.address})


def _letter(message: Message, sender: Role, recipient: Role, now: datetime) -> Letter:
    letter = Letter(
        authority=Authority.PEER,
        sender=sender,
        recipient=recipient,
        project_id=recipient.project_id,
        to_lead=recipient.is_hub,
        type=message.type,
        subject=message.subject,
        body=message.body,
        created_at=message.sent_at,
        status=message.status,
    )
    if message.status == LetterStatus.IN_PROGRESS:
        # A claim dated in the future would keep the letter from coming back.
        letter.attempt, letter.claimed_at = 1, min(message.claimed_at or message.sent_at, now)
        letter.lease_expires_at = letter.claimed_at + timedelta(seconds=LEASE_SECONDS)
    return letter


def _confirmation(message: Message, asker: Role, now: datetime) -> Confirmation:
    pending = message.status == ConfirmationStatus.PENDING
    return Confirmation(
        project_id=asker.project_id,
        asker=asker,
        type=message.type,
        subject=message.subject,
        body=message.body,
        digest=digest_of(message.subject, message.body, [], []),
        imported=True,
        created_at=message.sent_at,
        expires_at=now + timedelta(seconds=EXPIRES_IN) if pending else message.sent_at,
        status=message.status,
        feedback="" if pending else message.feedback,
        # The files do not say when a request was answered.
        ended_at=None if pending else message.sent_at,
    )


def _insert(actor: Actor, project: Project, model: Any, by_key: dict[str, Any]) -> None:
    # Letters are claimed in the order of their ids.
    rows = model.objects.bulk_create(sorted(by_key.values(), key=lambda row: row.created_at), _BATCH)
    marks = (ImportedMessage(project=project, key=key, became=row.pk) for key, row in by_key.items())
    ImportedMessage.objects.bulk_create(marks, _BATCH)
    search.index(rows)
    audit.record_each(actor=actor, verb="imported", subjects=rows)


def _finish_letters(actor: Actor, recipient: Role, known: dict[int, Message]) -> list[int]:
    """What was finished in the files since the last import is finished here too. Nothing ever moves back."""
    done = {pk for pk, message in known.items() if message.status == LetterStatus.DONE}
    unfinished = Letter.objects.filter(recipient=recipient, status__in=_UNFINISHED).defer("body")
    letters = [letter for letter in unfinished.select_for_update() if letter.pk in done] if done else []
    for letter in letters:
        letter.move_to(LetterStatus.DONE)
    audit.record_each(actor=actor, verb="finished", subjects=letters)
    return [letter.pk for letter in letters]


def _end_confirmations(actor: Actor, project: Project, known: dict[int, Message]) -> list[int]:
    """No decision letter is sent, since that would carry a person's authority."""
    answered = {pk: message for pk, message in known.items() if message.status != ConfirmationStatus.PENDING}
    pending = Confirmation.objects.filter(project=project, imported=True, status=ConfirmationStatus.PENDING)
    confirmations = [one for one in pending.select_for_update() if one.pk in answered]
    for one in confirmations:
        one.status, one.feedback, one.ended_at = answered[one.pk].status, answered[one.pk].feedback, one.created_at
        one.save(update_fields=["status", "feedback", "ended_at"])
    if confirmations:
        audit.record_each(actor=actor, verb="imported", subjects=confirmations)
        wakeups.publish(confirmations[0].topic)
    return [one.pk for one in confirmations]


def _tell(report: Report, mailbox: Mailbox, action: Action, messages: Sequence[Message]) -> None:
    if messages:
        statuses = ConfirmationStatus if mailbox.for_people else LetterStatus
        counts = Counter(message.status for message in messages)
        detail = ", ".join(f"{status.label}: {counts[status]}" for status in statuses if status in counts)
        what = _("requests to a person") if mailbox.for_people else _("letters to %(role)s") % {"role": mailbox.role}
        report.add(action, what, "" if action == "unchanged" else detail, quantity=len(messages))


MAILBOXES = ImportKind(
    name="mailboxes",
    label=gettext_lazy("Mailboxes: a team's JSON files, or a zip of their folder"),
    into_project=True,
    read=read_mailboxes,
    apply=_store,
)
