"""Answers a program's "may I?". All of it happens under the board's lock, so an approval is spent once."""

from dataclasses import asdict, dataclass
from typing import Literal

from django.db.models import Model, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from messaging.errors import WrongStatus
from messaging.models import Confirmation, Letter, LetterStatus
from messaging.models import ConfirmationStatus as Status
from messaging.services import confirmations
from messaging.services.inbox import finish_letter
from portal import limits
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.errors import IdempotencyConflict
from portal.services import audit
from portal.text.checks import require_line, require_text
from portal.text.shortening import shortened
from runs.calls import Call
from runs.errors import RunEnded
from runs.invisible import spelled_out
from runs.masking import masked
from runs.models import Outcome, PermissionCall, PermissionRequest, Run, RunStatus
from runs.selectors.permissions import open_requests, standing_for
from runs.selectors.runs import acts_of, tasks_held_by
from runs.services.locks import lock_runners_run
from tasks.services.locks import lock_boards

_TOO_LONG = (
    f"This is too long to show to a person whole: the limit is {limits.BODY_CHARS:,} characters. "
    "Nobody was asked. Do it in smaller steps."
)
_TOO_MANY = (
    f"{limits.PENDING_PERMISSIONS} of your requests already wait for a person, so nobody was asked. "
    "End your turn: you are started again when there is an answer."
)
_EXPIRED = "Nobody answered, and the request expired. Make the call again if you still need it."
_WITHDRAWN = "The request was withdrawn before a person answered."


@dataclass(frozen=True)
class Verdict:
    status: Literal["allowed", "denied", "pending"]
    confirmation: Confirmation | None = None
    feedback: str = ""


@write_transaction
def ask_permission(*, actor: Actor, run_id: int, key: str, call: Call) -> Verdict:
    run = lock_runners_run(actor, run_id)
    if not run.is_live:
        raise RunEnded(f"{run.ref} has ended, so nothing more is allowed in it. Stop its agent.", status=run.status)
    require_line("call", key)
    field, name = ("command", call.text) if call.is_command else ("title", call.title)
    require_text(field, name, limit=limits.REQUEST_BYTES)

    asked = PermissionCall.objects.select_related("request__confirmation").filter(run=run, key=key).first()
    if asked and asked.fingerprint != call.fingerprint:
        raise IdempotencyConflict("That `call` was used for something else in this run. Give each call its own.")
    # A twin of this call may have spent the approval that both were waiting for.
    if asked and (asked.allowed or (asked.request and not _is_used_up(asked.request))):
        return _answer(actor, asked)
    return _take_up(actor, asked or PermissionCall(run=run, key=key, fingerprint=call.fingerprint), run, call)


def close_unless_approved(*, actor: Actor, confirmation: Confirmation) -> None:
    if confirmation.relayed and confirmation.status != Status.APPROVED:
        PermissionRequest.objects.filter(confirmation=confirmation).update(closed=True)


def withdraw_if_erased(*, actor: Actor, row: Model) -> None:
    if isinstance(row, PermissionRequest):
        confirmations.withdraw_if_erased(actor=actor, row=row.confirmation)


def close_revoked(*, actor: Actor, confirmation: Confirmation) -> None:
    """Only an approval that can still allow a call is taken back, so that "revoked" never hides a call that ran."""
    if not confirmation.relayed:
        return
    lock_boards(confirmation.project_id)
    if confirmation.option == confirmations.ALWAYS:
        detail = _("%(ref)s made a standing permission. Remove that instead.")
    elif not PermissionRequest.objects.filter(confirmation=confirmation, closed=False).update(closed=True):
        detail = _("%(ref)s has been used or has lapsed, so it allows nothing more.")
    else:
        return
    raise WrongStatus(detail % {"ref": confirmation.ref}, status=Status.APPROVED)


def settle_requests(run: Run, actor: Actor) -> None:
    """For a run that has just ended, once its work is settled."""
    if run.status == RunStatus.STOPPED:
        for request in _waited_for_only_by(run):
            confirmations.withdraw_if_pending(actor=actor, confirmation_id=request.pk)
            request.confirmation.refresh_from_db()
            # The person called this work off, so no letter may tell a later run to go on with it.
            if run.outcome in (Outcome.PAUSED, Outcome.TASK_TAKEN) and request.confirmation.status == Status.APPROVED:
                _finish_letter_about(Actor(role=run.role), request.confirmation)
    # An approval lasts until the end of the run that is told of it, and of any other that waits for it.
    others = Run.objects.filter(role=run.role_id, to_resume=True).exclude(pk=run.pk)
    awaited = {question for asked in others.values_list("asked", flat=True) for question in asked}
    untold = Letter.objects.filter(recipient=run.role_id, status__in=[LetterStatus.UNREAD, LetterStatus.IN_PROGRESS])
    for request in open_requests(run.role).filter(confirmation__status=Status.APPROVED):
        if request.pk not in awaited and not untold.filter(confirmation=request.pk).exists():
            _close(request)


def _take_up(actor: Actor, asked: PermissionCall, run: Run, call: Call) -> Verdict:
    """An approval is spent before a standing permission is tried, so that none is left over."""
    request = open_requests(run.role).filter(fingerprint=call.fingerprint).order_by("pk").first()
    approved = request is not None and request.confirmation.status == Status.APPROVED
    if not approved and call.is_command and (standing := standing_for(run.role, call.text)):
        asked.request, asked.allowed, standing.last_used_at = None, True, timezone.now()
        asked.save()
        standing.save(update_fields=["last_used_at"])
        command = shortened(spelled_out(masked(call.text[: limits.BODY_CHARS])), limits.LINE_CHARS)
        audit.record(actor=actor, verb="used", subject=standing, run=run.ref, command=command)
        return Verdict("allowed")

    # As the run's own act, so that the run ends as waiting and the decision's letter resumes it.
    agent = Actor(role=run.role, token=run.token)
    if request is None:
        task_id = run.task_id or tasks_held_by(run).order_by("id").values_list("pk", flat=True).first()
        if call.length > limits.BODY_CHARS or len(body := call.body(run, task_id)) > limits.BODY_CHARS:
            return Verdict("denied", feedback=_TOO_LONG)
        if open_requests(run.role).filter(confirmation__status=Status.PENDING).count() >= limits.PENDING_PERMISSIONS:
            return Verdict("denied", feedback=_TOO_MANY)
        confirmation = confirmations.relay(actor=agent, subject=call.subject, body=body, task_id=task_id)
        request = PermissionRequest.objects.create(
            confirmation=confirmation, run=run, role=run.role, fingerprint=call.fingerprint, **asdict(call)
        )
    elif not (approved or acts_of(run).filter(verb="asked", ref=request.confirmation.ref).exists()):
        audit.record(actor=agent, verb="asked", subject=request.confirmation)
    asked.request = request
    asked.save()
    return _answer(actor, asked)


def _answer(actor: Actor, asked: PermissionCall) -> Verdict:
    if asked.request is None:
        return Verdict("allowed")
    confirmation = asked.request.confirmation
    if confirmation.is_pending and confirmation.expires_at > timezone.now():
        return Verdict("pending", confirmation)
    _finish_letter_about(actor, confirmation)
    if confirmation.status == Status.APPROVED:
        if not asked.allowed:
            _close(asked.request)
            asked.allowed = True
            asked.save(update_fields=["allowed"])
            audit.record(actor=actor, verb="used", subject=confirmation, run=asked.run.ref)
        return Verdict("allowed", confirmation, confirmation.feedback)
    if confirmation.status == Status.REVOKED:
        return Verdict("denied", confirmation, confirmation.revoked_reason)
    if confirmation.status == Status.REJECTED:
        return Verdict("denied", confirmation, confirmation.feedback)
    return Verdict("denied", confirmation, _WITHDRAWN if confirmation.status == Status.WITHDRAWN else _EXPIRED)


def _is_used_up(request: PermissionRequest) -> bool:
    return request.closed and request.confirmation.status == Status.APPROVED


def _close(request: PermissionRequest) -> None:
    request.closed = True
    request.save(update_fields=["closed"])


def _finish_letter_about(actor: Actor, confirmation: Confirmation) -> None:
    """Left unread, it would start another run."""
    unread = Letter.objects.filter(recipient=actor.role, status=LetterStatus.UNREAD, confirmation=confirmation)
    for letter in unread.select_for_update():
        finish_letter(actor=actor, letter_id=letter.pk, attempt=letter.attempt or None)


def _waited_for_only_by(run: Run) -> QuerySet[PermissionRequest]:
    others = Run.objects.filter(Q(status=RunStatus.RUNNING) | Q(to_resume=True), role=run.role_id)
    theirs = PermissionCall.objects.filter(run__in=others, request__isnull=False).values("request")
    its = PermissionCall.objects.filter(run=run).values("request")
    return open_requests(run.role).filter(Q(pk__in=its) | Q(pk__in=run.asked)).exclude(pk__in=theirs)
