"""Reads a mailbox folder: `<role>.json` files, each an array of messages."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import PurePosixPath
from typing import Any

from django.utils.translation import gettext as _

from messaging.models import ConfirmationStatus, LetterStatus
from portal import limits
from portal.errors import Invalid, TooLarge
from portal.imports.archives import is_archive, too_large, unpack
from portal.imports.kinds import Problems, Source, quoted
from portal.text import names
from portal.text.checks import require_line, require_slug, require_text
from portal.text.spelling import fold

_STATUSES = {
    "unread": LetterStatus.UNREAD,
    "in_progress": LetterStatus.IN_PROGRESS,
    "processing": LetterStatus.IN_PROGRESS,
    "done": LetterStatus.DONE,
    "read": LetterStatus.DONE,
}
_FLAGS = {"true": True, "1": True, "yes": True, "false": False, "no": False, "0": False, "none": False, "": False}
_DERIVED_SUBJECT_CHARS = 120
_YEARS = range(2000, 2200)


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    where: str
    # The same for this message in any later copy of its file.
    key: str
    sender: str
    type: str
    subject: str
    body: str
    sent_at: datetime
    status: str
    claimed_at: datetime | None
    feedback: str


@dataclass(frozen=True, slots=True)
class Mailbox:
    file: str
    role: str
    messages: list[Message]

    @property
    def for_people(self) -> bool:
        return fold(self.role) == names.HUMAN


def read_mailboxes(sources: Sequence[Source], zone: tzinfo | None, notes: list[str]) -> list[Mailbox]:
    problems, clock = Problems(), _Clock(zone or UTC)
    mailboxes: dict[str, Mailbox] = {}
    room = limits.IMPORT_MESSAGES
    for source in _json_files(sources):
        mailbox = Mailbox(source.name, PurePosixPath(source.name).stem, [])
        records: list[Any] = []
        with problems.at(source.name):
            if (first := mailboxes.setdefault(fold(mailbox.role), mailbox)) is not mailbox:
                raise Invalid(_("%(file)s is for the same role. Import one folder at a time.") % {"file": first.file})
            records = _records(source)
        if not source.content.strip():
            notes.append(_("%(file)s is empty. If it should have messages, restore it.") % {"file": source.name})
        if (room := room - len(records)) < 0:
            detail = _("An import may have at most %(limit)s messages. Split it.")
            raise TooLarge(detail % {"limit": f"{limits.IMPORT_MESSAGES:,}"})
        # A message that was written twice counts once, in its later state.
        messages = {}
        for number, record in enumerate(records, 1):
            where = _("%(file)s, message %(number)s") % {"file": source.name, "number": number}
            with problems.at(where):
                message = _message(where, record, mailbox, clock)
                messages[message.key] = message
        mailbox.messages.extend(messages.values())
    problems.refuse_if_any()
    if not mailboxes:
        raise Invalid.field("file", _("There is no mailbox here. Each is a file named like manager.json."))
    if clock.assumed and zone is None:
        notes.append(_("Some times name no time zone, and were read as UTC. If that is wrong, give the time zone."))
    return list(mailboxes.values())


def _json_files(sources: Sequence[Source]) -> Iterator[Source]:
    """Lock files and what a desktop leaves in a folder are passed over."""
    room = limits.IMPORT_BYTES
    for upload in sources:
        for source in unpack(upload, room=room) if is_archive(upload) else [upload]:
            if (room := room - len(source.content)) < 0:
                raise too_large()
            path = PurePosixPath(source.name.replace("\\", "/"))
            if path.suffix.lower() == ".json" and not path.name.startswith("."):
                yield Source(str(path), source.content)


def _records(source: Source) -> list[Any]:
    # Each value becomes an object of many times its size, so they are counted first. Signs in text count too.
    if sum(map(source.content.count, b"[{,")) > limits.MAILBOX_VALUES:
        raise TooLarge(_("%(name)s holds too many values. Split it.") % {"name": quoted(source.name)})
    try:
        records = json.loads(source.content) if source.content.strip() else []
    except RecursionError:
        raise Invalid(_("This is nested too deeply to be a mailbox.")) from None
    except UnicodeDecodeError:
        raise Invalid(_("This is not UTF-8 text.")) from None
    except ValueError as error:
        # What stands there shows the cause: a comment, a code fence, or the bracket after a last comma.
        there = error.doc[error.pos :][:12].split()[:1] if isinstance(error, json.JSONDecodeError) else []
        cause = ": ".join([str(error), *map(quoted, there)])
        raise Invalid(_("This is not JSON: %(cause)s.") % {"cause": cause}) from None
    if not isinstance(records, list):
        raise Invalid(_("A mailbox is an array of messages, in square brackets."))
    return records


class _Clock:
    def __init__(self, zone: tzinfo) -> None:
        self.zone, self.assumed = zone, False

    def read(self, name: str, value: Any) -> datetime:
        """ISO 8601, or seconds or milliseconds since 1970. Other spellings can mean two days, so they are refused."""
        try:
            if isinstance(value, int | float):
                time = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
            else:
                time = datetime.fromisoformat(value.strip().upper())
        except (ValueError, OverflowError, OSError, AttributeError):
            time = None
        if time is None or time.year not in _YEARS:
            cause = _("%(value)s is not a time such as 2026-03-31T14:05:00Z.")
            raise Invalid.field(name, cause % {"value": quoted(value)} if value else _("This cannot be empty."))
        self.assumed |= time.tzinfo is None
        return (time if time.tzinfo else time.replace(tzinfo=self.zone)).astimezone(UTC)


def _message(where: str, record: Any, mailbox: Mailbox, clock: _Clock) -> Message:
    if not isinstance(record, dict):
        raise Invalid(_("A message is an object, in curly brackets."))
    fields = {name.strip().lower(): value for name, value in record.items()}
    sender, to = _text(fields, "from").strip(), _text(fields, "to").strip()
    require_line("from", sender, limit=limits.NAME_CHARS)
    if to and fold(to) != fold(mailbox.role):
        cause = _("It is for %(to)s but lies in another's file. Move it, or leave out this file if it is a copy.")
        raise Invalid(cause % {"to": quoted(to)})
    type = _text(fields, "type").strip() or ("needs_confirm" if mailbox.for_people else "note")
    require_slug("type", type)
    subject, body = _subject_and_body(_text(fields, "subject"), _text(fields, "content"))
    feedback = _text(fields, "human_feedback")
    require_text("human_feedback", feedback, limit=limits.FEEDBACK_CHARS, blank=True)
    sent_at = clock.read("timestamp", fields.get("timestamp"))
    status = _verdict(fields) if mailbox.for_people else _status(fields)
    since = fields.get("processing_since") if status == LetterStatus.IN_PROGRESS else None
    # The text counts too, since ids that people make up, such as msg-001, get used again.
    identity = [fold(mailbox.role), _text(fields, "id") or str(fields["timestamp"]), fold(sender), subject, body]
    return Message(
        where=where,
        key=hashlib.sha256(json.dumps(identity).encode()).hexdigest(),
        sender=sender,
        type=type,
        subject=subject,
        body=body,
        sent_at=sent_at,
        status=status,
        claimed_at=clock.read("processing_since", since) if since else None,
        feedback=feedback,
    )


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _subject_and_body(subject: str, content: str) -> tuple[str, str]:
    """A subject that is no short line moves whole to the top of the body."""
    if not content.strip():
        content = subject
    elif len(subject) > limits.LINE_CHARS or len(subject.strip().splitlines()) > 1:
        content = f"{subject}\n\n{content}"
    require_text("content", content, limit=limits.BODY_CHARS)
    subject = (subject.strip()[: limits.LINE_CHARS] or content.lstrip()[:_DERIVED_SUBJECT_CHARS]).splitlines()[0]
    require_line("subject", subject)
    return subject, content


def _status(fields: dict[str, Any]) -> LetterStatus:
    written = _text(fields, "status")
    if not written.strip() and "read" in fields:
        return LetterStatus.DONE if _flag(fields, "read") else LetterStatus.UNREAD
    if not written.strip():
        raise Invalid.field("status", _("Give it a `status`, or `read` as true or false."))
    if status := _STATUSES.get("_".join(written.lower().replace("-", " ").split())):
        return status
    raise Invalid.field("status", _("%(value)s is not unread, in_progress or done.") % {"value": quoted(written)})


def _verdict(fields: dict[str, Any]) -> ConfirmationStatus:
    read, rejected = _flag(fields, "read"), _flag(fields, "rejected")
    written = _text(fields, "status").strip().lower()
    if rejected or written == "rejected":
        return ConfirmationStatus.REJECTED
    return ConfirmationStatus.APPROVED if read or written == "approved" else ConfirmationStatus.PENDING


def _flag(fields: dict[str, Any], name: str) -> bool:
    if (flag := _FLAGS.get(str(fields.get(name)).strip().lower())) is None:
        raise Invalid.field(name, _("%(value)s is neither true nor false.") % {"value": quoted(fields[name])})
    return flag
