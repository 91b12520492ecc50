"""Stores mailbox files as letters and confirmations.

Agents could write anything into those files, so every letter is a peer's and no decision is a person's. They are
history rather than news: nobody is notified, and the circuit breaker counts none of them.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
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
from portal.db.follow_ups import follow_up
from portal.db.transactions import take_advisory_lock
from portal.errors import Invalid
from portal.imports.kinds import Action, ImportKind, Problems, Report
from portal.models import Project, Role
from portal.selectors.book import get_project
from portal.services import audit
from portal.services.roles import add_roles, create_role, draft_role, update_role
from portal.text import names
from portal.text.spelling import fold

# The sender of whatever a file says that a person or the portal wrote.
UNVERIFIED = "unverified"
_UNVERIFIED_IS = "Imported messages that were signed “human” or “system”. Anyone could have written them."
_UNFINISHED = (LetterStatus.UNREAD, LetterStatus.IN_PROGRESS, ConfirmationStatus.PENDING)
# The ids of its sender, if it is new, and of its recipient, if it is a letter; its times; its texts.
_Item = tuple[int | None, int | None, list[Any], list[str]]


class _Team:
    """The project's roles by the names that the files use. One that is missing is drafted."""

    def __init__(self, actor: Actor, project: Project, mailboxes: Sequence[Mailbox], report: Report) -> None:
        self.actor, self.project, self.report = actor, project, report
        self.roles = {role.key: role for role in project.roles.all()}
        # The manager is the lead, unless the files show them to be two.
        if project.lead.key not in [fold(mailbox.role) for mailbox in mailboxes]:
            self.roles.setdefault("manager", project.lead)

        self.drafts: list[Role] = []
        self.named = cache(self._named)

    def _named(self, name: str) -> Role:
        if names.looks_reserved(name):
            return self._unverified()
        if (key := fold(name)) not in self.roles:
            self.roles[key] = draft_role(self.project, name)
            self.drafts.append(self.roles[key])
            self.report.add("created", self.roles[key].address, _("a new role"))
        return self.roles[key]

    def _unverified(self) -> Role:
        if UNVERIFIED not in self.roles:
            made = create_role(actor=self.actor, project=self.project.address, name=UNVERIFIED)
            self.report.add("created", made.address, _("a new role"))
            changes: dict[str, Any] = {"name": UNVERIFIED, "description": _UNVERIFIED_IS, "archived": True}
            self.roles[UNVERIFIED] = update_role(actor=self.actor, project=self.project.address, **changes)
            note = _("Messages signed “human” or “system” come from the role “unverified”, with no person's authority.")
            self.report.notes.append(note)
        if not self.roles[UNVERIFIED].archived:
            raise Invalid(_("This would come from the role “unverified”, which is in use. Archive it first."))
        return self.roles[UNVERIFIED]


def _store(*, actor: Actor, project: Project, rows: Sequence[Mailbox], report: Report) -> None:
    """Whatever could be refused is settled here. The messages themselves then follow, however many they are."""
    project = get_project(actor, project.address, lock=True)
    team, problems = _Team(actor, project, rows, report), Problems()
    earlier = dict(ImportedMessage.objects.filter(project=project).values_list("key", "became"))
    arrivals: list[tuple[Message, Role | None, Role | None]] = []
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
                arrivals.append((message, sender, recipient))
        known = {earlier[message.key]: message for message in mailbox.messages if message.key in earlier}
        moved = [known.pop(pk) for pk in _ended_in_the_files(project, recipient, known)]
        arrivals += [(message, None, recipient) for message in moved]
        _tell(report, mailbox, "created", new)
        _tell(report, mailbox, "updated", moved)
        _tell(report, mailbox, "unchanged", list(known.values()))
        if mailbox.for_people and any(message.status != ConfirmationStatus.PENDING for message in new):
            note = _("Decisions in human.json are marked as imported. No agent can cite them as approval.")
            report.notes += [] if note in report.notes else [note]
    problems.refuse_if_any()
    if not report.dry_run:
        add_roles(actor, team.drafts)
        arrivals.sort(key=lambda arrival: arrival[0].sent_at)  # Letters are claimed in the order of their ids.
        _take_in(actor, [_as_json(*arrival) for arrival in arrivals], project_id=project.pk)


def _as_json(message: Message, sender: Role | None, recipient: Role | None) -> _Item:
    times = [time and time.isoformat() for time in (message.sent_at, message.claimed_at)]
    texts = [message.key, message.type, message.subject, message.body, message.status, message.feedback]
    return sender.pk if sender else None, recipient.pk if recipient else None, times, texts


def _from_json(item: _Item) -> tuple[Message, int | None, int | None]:
    sender_id, recipient_id, times, texts = item
    sent_at, claimed_at = (time and datetime.fromisoformat(time) for time in times)
    fields = dict(zip(("key", "type", "subject", "body", "status", "feedback"), texts, strict=True))
    return Message(where="", sender="", sent_at=sent_at, claimed_at=claimed_at, **fields), sender_id, recipient_id


@follow_up("take in mailbox messages", weight=lambda item: 0.15 + sum(map(len, item[3])) / 10_000)
def _take_in(actor: Actor, items: Sequence[_Item], *, project_id: int) -> None:
    """Another import of the same files may have come in between, so what is new is asked again."""
    take_advisory_lock(f"import into {project_id}")
    project, now, arrivals = Project.objects.get(pk=project_id), timezone.now(), list(map(_from_json, items))
    roles = project.roles.in_bulk({pk for _message, *parties in arrivals for pk in parties if pk})
    marks = ImportedMessage.objects.filter(project=project, key__in=[message.key for message, *_parties in arrivals])
    earlier = dict(marks.values_list("key", "became"))
    letters: dict[str, Letter] = {}
    confirmations: dict[str, Confirmation] = {}
    known: dict[Role | None, dict[int, Message]] = defaultdict(dict)
    for message, sender_id, recipient_id in arrivals:
        if message.key in earlier:
            known[roles.get(recipient_id)][earlier[message.key]] = message
        elif recipient_id:
            letters[message.key] = _letter(message, roles[sender_id], roles[recipient_id], now)
        else:
            confirmations[message.key] = _confirmation(message, roles[sender_id], now)
    for recipient, messages in known.items():
        ended = {pk: messages[pk] for pk in _ended_in_the_files(project, recipient, messages)}
        (_finish_letters if recipient else _end_confirmations)(actor, ended)
    _insert(actor, project, Letter, letters)
    _insert(actor, project, Confirmation, confirmations)
    wakeups.publish(project.topic, *{mailbox_topic(letter.recipient_id or 0) for letter in letters.values()})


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
    rows = model.objects.bulk_create(by_key.values())
    marks = (ImportedMessage(project=project, key=key, became=row.pk) for key, row in by_key.items())
    ImportedMessage.objects.bulk_create(marks)
    search.index(rows)
    audit.record_each(actor=actor, verb="imported", subjects=rows)


def _ended_in_the_files(project: Project, recipient: Role | None, known: dict[int, Message]) -> list[int]:
    """What was finished in the files since the last import is finished here too. Nothing ever moves back."""
    ended = {pk for pk, message in known.items() if message.status not in _UNFINISHED}
    if not ended:
        return []
    requests = Confirmation.objects.filter(project=project, imported=True)
    here = Letter.objects.filter(recipient=recipient) if recipient else requests
    unfinished = here.filter(status__in=_UNFINISHED, pk__range=(min(ended), max(ended)))
    return sorted(ended.intersection(unfinished.values_list("pk", flat=True)))


def _finish_letters(actor: Actor, done: dict[int, Message]) -> None:
    letters = list(Letter.objects.filter(pk__in=done, status__in=_UNFINISHED).defer("body").select_for_update())
    for letter in letters:
        letter.move_to(LetterStatus.DONE)
    audit.record_each(actor=actor, verb="finished", subjects=letters)


def _end_confirmations(actor: Actor, answered: dict[int, Message]) -> None:
    """No decision letter is sent, since that would carry a person's authority."""
    pending = Confirmation.objects.filter(pk__in=answered, status=ConfirmationStatus.PENDING)
    confirmations = list(pending.select_for_update())
    for one in confirmations:
        one.status, one.feedback, one.ended_at = answered[one.pk].status, answered[one.pk].feedback, one.created_at
        one.save(update_fields=["status", "feedback", "ended_at"])
    if confirmations:
        audit.record_each(actor=actor, verb="imported", subjects=confirmations)
        wakeups.publish(confirmations[0].topic)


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
