"""Asking a person, and every way that a question ends."""

import hashlib
import json
from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from django.db.models import Model
from django.utils import timezone
from django.utils.translation import gettext as _

from messaging import board, events
from messaging.errors import AlreadyDecided
from messaging.models import Confirmation, File, Letter
from messaging.models import ConfirmationStatus as Status
from messaging.models.confirmations import DECIDED, Needs, Urgency
from messaging.selectors.confirmations import get_confirmation
from messaging.services.delivery import deliver
from messaging.services.files import attach, files_to_attach
from portal import limits
from portal.actors import SYSTEM, Actor
from portal.db import wakeups
from portal.db.follow_ups import follow_up
from portal.db.transactions import write_transaction
from portal.db.turns import in_batches
from portal.errors import Forbidden, Invalid
from portal.extensions import ExtensionPoint
from portal.models import Role
from portal.selectors.addresses import resolve_project
from portal.services import audit
from portal.services.contact import require_may_approach_a_person
from portal.text.checks import require_body, require_line, require_slug, require_text

EXPIRES_IN = 14 * 24 * 3600
ALWAYS = "always"
Decision = Literal["approve", "reject", "answer"]
_STATUS_AFTER = {"approve": Status.APPROVED, "reject": Status.REJECTED, "answer": Status.ANSWERED}
_AFTER_A_PERMISSION = {
    Status.APPROVED: "The call has not been made. Make it again, unchanged and in the same folder: it is allowed once.",
    Status.REJECTED: "Do not make that call, or do the same by other means. Go on without it, or block your task.",
    Status.WITHDRAWN: "The call was not made.",
    Status.EXPIRED: "The call was not made. To ask again, make the same call again.",
}


@ExtensionPoint
def confirmation_asked(confirmation: Confirmation) -> None:
    """A confirmation now waits for a person."""


@ExtensionPoint
def confirmation_ended(*, actor: Actor, confirmation: Confirmation) -> None:
    """It is no longer pending, for whatever reason."""


@ExtensionPoint
def approved_always(*, actor: Actor, confirmation: Confirmation) -> None:
    """A person allows what this relayed confirmation asks from now on, too."""


@write_transaction
def ask(
    *,
    actor: Actor,
    subject: str,
    body: str,
    type: str = "needs_confirm",
    options: Sequence[str] = (),
    task: int | None = None,
    attachments: Sequence[int] = (),
    expires_in: int = EXPIRES_IN,
    supersedes: int | None = None,
    needs: str = Needs.APPROVAL,
    urgency: str = Urgency.NORMAL,
) -> Confirmation:
    role = actor.require_role()
    require_may_approach_a_person(role)
    require_line("subject", subject)
    require_body("body", body)
    require_slug("type", type)
    _require_choosable(options)
    if options and needs == Needs.ANSWER:
        raise Invalid.field("options", "An open question has no options. Leave out either `options` or `needs`.")
    board.require_task(actor, task)
    files = files_to_attach(actor, attachments)
    earlier = _lock_earlier_draft(actor, supersedes) if supersedes else None

    confirmation = Confirmation.objects.create(
        project=role.project,
        asker=role,
        type=type,
        subject=subject,
        body=body,
        options=list(options),
        task_id=task,
        supersedes=earlier,
        first_draft=(earlier.first_draft or earlier.pk) if earlier else None,
        needs=needs,
        urgency=urgency,
        digest=digest_of(subject, body, options, files),
        expires_at=timezone.now() + timedelta(seconds=expires_in),
    )
    attach(confirmation, files)
    audit.record(actor=actor, verb="asked", subject=confirmation)
    if earlier and earlier.is_pending:
        _end(actor, earlier, Status.SUPERSEDED)
    events.confirmation_asked(confirmation)
    confirmation_asked(confirmation)
    return confirmation


@write_transaction
def relay(*, actor: Actor, subject: str, body: str, task_id: int | None) -> Confirmation:
    """A program's request for permission. It reaches a person whatever `human_contact` says, and opens no task."""
    role = actor.require_role()
    confirmation = Confirmation.objects.create(
        project=role.project,
        asker=role,
        type="permission",
        relayed=True,
        subject=subject,
        body=body,
        task_id=task_id,
        digest=digest_of(subject, body, [], []),
        expires_at=timezone.now() + timedelta(seconds=EXPIRES_IN),
    )
    audit.record(actor=actor, verb="asked", subject=confirmation)
    events.confirmation_asked(confirmation)
    confirmation_asked(confirmation)
    return confirmation


@write_transaction
def decide(
    *,
    actor: Actor,
    confirmation_id: int,
    decision: Decision,
    feedback: str = "",
    option: str = "",
    always: bool = False,
) -> Confirmation:
    person = actor.require_person()
    confirmation = get_confirmation(actor, confirmation_id, lock=True)
    if not confirmation.is_pending or confirmation.expires_at <= timezone.now():
        raise _already_ended(confirmation)
    require_text("feedback", feedback, limit=limits.FEEDBACK_CHARS, blank=True)
    _require_fitting(confirmation, decision, feedback)
    approved = decision == "approve"
    if option and not (approved and confirmation.options):
        raise Invalid.field("option", _("An option goes only with approving a request that offers some."))
    if approved and confirmation.options and option not in confirmation.options:
        offered = ", ".join(f"“{one}”" for one in confirmation.options)
        raise Invalid.field("option", _("To approve, choose one of: %(options)s.") % {"options": offered})
    if always:
        if not (approved and confirmation.relayed):
            raise Invalid.field("always", _("This goes only with approving a permission that a runner asked for."))
        approved_always(actor=actor, confirmation=confirmation)
        option = ALWAYS

    confirmation.decided_by, confirmation.feedback, confirmation.option = person, feedback, option
    confirmation.imported = False  # Wherever the question came from, this answer is a person's own.
    _end(actor, confirmation, _STATUS_AFTER[decision])
    return confirmation


@write_transaction
def record_decision(*, actor: Actor, project: str, subject: str, body: str = "") -> Confirmation:
    """What a person decided in a chat or aloud becomes an approval that the project's agents can cite."""
    person = actor.require_person()
    home = resolve_project(actor, project)
    require_line("subject", subject)
    require_text("body", body, limit=limits.FEEDBACK_CHARS, blank=True)
    now = timezone.now()
    confirmation = Confirmation.objects.create(
        project=home,
        type="recorded_decision",
        subject=subject,
        body=body,
        digest=digest_of(subject, body, [], []),
        status=Status.APPROVED,
        # The person's own words, which a citation shows.
        feedback=body,
        decided_by=person,
        created_at=now,
        expires_at=now,
        ended_at=now,
    )
    audit.record(actor=actor, verb="recorded", subject=confirmation)
    letter = _decision_letter(confirmation)
    letter.to_lead = True
    deliver(actor=actor, to=home.lead, letter=letter)
    return confirmation


@write_transaction
def withdraw(*, actor: Actor, confirmation_id: int) -> Confirmation:
    confirmation = _lock_own(actor, confirmation_id)
    if confirmation.is_pending:
        _end(actor, confirmation, Status.WITHDRAWN)
    elif confirmation.status != Status.WITHDRAWN:
        raise _already_ended(confirmation)
    return confirmation


def withdraw_if_pending(*, actor: Actor, confirmation_id: int) -> None:
    for confirmation in Confirmation.objects.filter(status=Status.PENDING, pk=confirmation_id).select_for_update():
        _end(actor, confirmation, Status.WITHDRAWN)


def withdraw_if_erased(*, actor: Actor, row: Model) -> None:
    """Its asker would take a yes for the whole request, of which a person can now read only a part."""
    if isinstance(row, Confirmation):
        for confirmation in Confirmation.objects.filter(status=Status.PENDING, pk=row.pk).select_for_update():
            _end(actor, confirmation, Status.WITHDRAWN)
            if confirmation.asker:
                deliver(actor=SYSTEM, to=confirmation.asker, letter=_decision_letter(confirmation))


def withdraw_all_from(*, actor: Actor, roles: list[Role]) -> None:
    pending = Confirmation.objects.filter(status=Status.PENDING, asker__in=roles)
    _withdraw_orphans(actor, list(pending.values_list("pk", flat=True)))


@follow_up("withdraw the requests of archived roles")
def _withdraw_orphans(actor: Actor, pks: Sequence[int]) -> None:
    pending = Confirmation.objects.filter(status=Status.PENDING, pk__in=pks).select_related("asker__project")
    for confirmation in pending.select_for_update(of=["self"]).order_by("pk"):
        if confirmation.asker and not confirmation.asker.is_active:
            _end(actor, confirmation, Status.WITHDRAWN)


@in_batches
def expire_confirmations(size: int) -> int:
    overdue = Confirmation.objects.filter(status=Status.PENDING, expires_at__lte=timezone.now())
    confirmations = list(
        overdue.select_related("asker__project").select_for_update(of=["self"], skip_locked=True)[:size]
    )
    for confirmation in confirmations:
        _end(SYSTEM, confirmation, Status.EXPIRED)
    return len(confirmations)


def digest_of(subject: str, body: str, options: Sequence[str], files: Sequence[File]) -> str:
    asked = [subject, body, list(options), [[file.name, file.sha256] for file in files]]
    return hashlib.sha256(json.dumps(asked, ensure_ascii=False, separators=(",", ":")).encode()).hexdigest()


def _require_choosable(options: Sequence[str]) -> None:
    if len(options) > limits.OPTIONS:
        raise Invalid.field("options", f"Offer at most {limits.OPTIONS} options.")
    for option in options:
        require_line("options", option)
    if len({" ".join(option.split()) for option in options}) < len(options):
        raise Invalid.field("options", "Two options read the same. Make each one different.")


def _require_fitting(confirmation: Confirmation, decision: Decision, feedback: str) -> None:
    if decision == "approve" and confirmation.is_open_question:
        raise Invalid.field("decision", _("This is an open question, with nothing to approve. Answer it in words."))
    if decision == "answer" and not confirmation.is_open_question:
        raise Invalid.field("decision", _("This is no open question. Approve or reject it."))
    if decision == "answer" and not feedback.strip():
        raise Invalid.field("feedback", _("Write your answer."))


def _lock_own(actor: Actor, confirmation_id: int) -> Confirmation:
    confirmation = get_confirmation(actor, confirmation_id, lock=True)
    if confirmation.asker != actor.require_role():
        raise Forbidden(f"Only the role that asked {confirmation.ref} can withdraw or revise it.")
    return confirmation


def _lock_earlier_draft(actor: Actor, confirmation_id: int) -> Confirmation:
    earlier = _lock_own(actor, confirmation_id)
    if earlier.relayed:
        raise Forbidden(f"{earlier.ref} is your program's request for permission, and cannot be revised. Ask anew.")
    # Two live revisions of one draft would put two rival questions before the person.
    if revision := earlier.revisions.filter(status__in=[Status.PENDING, Status.SUPERSEDED]).last():
        raise AlreadyDecided(
            f"{earlier.ref} has already been revised as {revision.ref}. Supersede the latest draft.",
            status=earlier.status,
        )
    return earlier


def _already_ended(confirmation: Confirmation) -> AlreadyDecided:
    status = Status.EXPIRED if confirmation.is_pending else Status(confirmation.status)
    who = confirmation.decided_by.username if confirmation.decided_by else None
    said = {"ref": confirmation.ref, "status": status.label, "who": who}
    if confirmation.revoked_by:
        detail = _("%(ref)s was approved and then revoked, so nothing was changed.")
    elif status == Status.SUPERSEDED and (revision := confirmation.revisions.order_by("pk").last()):
        detail = _("%(ref)s is already superseded by %(revision)s, so nothing was changed. Read that draft.")
        said["revision"] = revision.ref
    elif who:
        detail = _("%(ref)s was already %(status)s by %(who)s, and the first decision stands.")
    else:
        detail = _("%(ref)s is already %(status)s, so nothing was changed.")
    return AlreadyDecided(detail % said, status=status, decided_by=who)


def _end(actor: Actor, confirmation: Confirmation, status: Status) -> None:
    confirmation.status, confirmation.ended_at = status, timezone.now()
    confirmation.save(update_fields=["status", "ended_at", "decided_by", "feedback", "option", "imported"])
    audit.record(actor=actor, verb=status.value, subject=confirmation)
    if confirmation.asker and status in (*DECIDED, Status.EXPIRED):
        deliver(actor=actor, to=confirmation.asker, letter=_decision_letter(confirmation))
    wakeups.publish(confirmation.topic)
    events.confirmation_ended(actor=actor, confirmation=confirmation)
    confirmation_ended(actor=actor, confirmation=confirmation)


def _decision_letter(confirmation: Confirmation) -> Letter:
    """The asker's own words are quoted, so that they do not borrow the authority of this letter."""
    which = "your program's request for permission" if confirmation.relayed else "which you called"
    request = f"{confirmation.ref}, {which} {json.dumps(confirmation.subject, ensure_ascii=False)}"
    if confirmation.asker is None:
        lines = [f"{confirmation.decided_by} decided: {confirmation.subject}", f"Cite it as {confirmation.ref}."]
    elif confirmation.status == Status.WITHDRAWN:
        lines = [f"A person erased a secret from {request}, so it is withdrawn. That is neither a yes nor a no."]
        lines.append("Ask again without the secret if need be.")
    elif confirmation.decided_by:
        lines = [f"{confirmation.decided_by.username} {confirmation.status} {request}."]
    else:
        lines = [f"Nobody answered {request}, and it expired. That is neither a yes nor a no. Ask again if need be."]
    if confirmation.relayed:
        lines.append(_AFTER_A_PERMISSION[Status(confirmation.status)])
    if confirmation.option:
        lines.append(f"Option: {confirmation.option}")
    if confirmation.status == Status.ANSWERED:
        lines += [f"Answer: {confirmation.feedback}", "An answer is no approval, and cannot be cited."]
    elif confirmation.feedback:
        lines.append(f"Feedback: {confirmation.feedback}")
    return Letter(
        type="decision",
        subject=f"[decision: {confirmation.status}] {confirmation.ref}",
        body="\n\n".join(lines),
        task_id=confirmation.task_id,
        confirmation=confirmation,
    )
