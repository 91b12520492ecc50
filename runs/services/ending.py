"""Every way that a run ends, and what each does to its work and to its role."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from django.conf import settings
from django.utils import timezone

from messaging.services.dead_letters import expire_claim
from messaging.services.inbox import finish_letter, release_letter
from portal import limits
from portal.actors import SYSTEM, Actor
from portal.db import wakeups
from portal.db.transactions import write_transaction
from portal.services import audit
from portal.services.changes import apply_changes
from portal.services.roles import pause_by_portal
from portal.services.tokens import revoke_child_token
from portal.text.checks import require_line
from portal.text.printed import cut
from runs import events
from runs.masking import masked
from runs.models import Outcome, Run, RunnerState, RunStatus
from runs.models.runs import runs_topic
from runs.selectors.runs import (
    acts_of,
    letters_held_by,
    tasks_held_by,
    with_what_it_began,
)
from runs.selectors.waking import is_waiting, was_given_only_news
from runs.services.locks import lock_runners_run
from runs.services.permissions import settle_requests
from tasks.services.claims import release_task
from tasks.services.locks import lock_tasks
from tasks.services.recovery import expire_task

STRIKES_TO_PAUSE = 3
_LONGEST_REST = timedelta(minutes=30)
_CHANGES_NOTHING = ["claimed", "extended", "released", "recovered"]


@dataclass(frozen=True, kw_only=True)
class Ending:
    status: RunStatus
    # What it still holds counts an expiry, so that work which kills every agent goes to a person in the end.
    blames_the_work: bool = False
    # The role rests, and it counts towards a pause.
    is_a_failure: bool = False


ENDINGS = {
    Outcome.CLEAN: Ending(status=RunStatus.FINISHED, blames_the_work=True),
    Outcome.FAILED: Ending(status=RunStatus.FAILED, blames_the_work=True, is_a_failure=True),
    Outcome.NOT_STARTED: Ending(status=RunStatus.FAILED, is_a_failure=True),
    Outcome.LIMITED: Ending(status=RunStatus.FAILED),
    Outcome.INTERRUPTED: Ending(status=RunStatus.STOPPED),
    Outcome.PAUSED: Ending(status=RunStatus.STOPPED),
    Outcome.TASK_TAKEN: Ending(status=RunStatus.STOPPED),
    Outcome.REVOKED: Ending(status=RunStatus.STOPPED),
    Outcome.LOST: Ending(status=RunStatus.LOST, blames_the_work=True),
}
AUDIT_VERBS = {
    RunStatus.FINISHED: "run finished",
    RunStatus.WAITING: "run waits",
    RunStatus.FAILED: "run failed",
    RunStatus.STOPPED: "run stopped",
    RunStatus.LOST: "run lost",
}


@write_transaction
def end_run(
    *,
    actor: Actor,
    run_id: int,
    outcome: str,
    error: str = "",
    tokens: int | None = None,
    usd: Decimal | None = None,
    session: str = "",
) -> Run:
    """The runner's last word. Of a run that has ended already, only the usage is taken: it was spent all the same."""
    run = lock_runners_run(actor, run_id)
    note_usage(run, tokens=tokens, usd=usd, session=session)
    if run.is_live:
        run.error = masked(cut(error, limits.ENTRY_CHARS))[-limits.RUN_ERROR_CHARS :]
        end(run, Outcome(outcome), actor=actor)
    return run


def note_usage(run: Run, *, tokens: int | None, usd: Decimal | None, session: str) -> None:
    """Figures are the run's totals so far, so a report that is repeated or late changes nothing."""
    require_line("session", session, blank=True)
    given = {"tokens": tokens, "usd": usd}
    changes = {name: value for name, value in given.items() if value is not None and value >= (getattr(run, name) or 0)}
    if changed := apply_changes(run, {**changes, "session": session or run.session}):
        run.save(update_fields=changed)


def end(run: Run, outcome: Outcome, *, actor: Actor = SYSTEM) -> None:
    """For a run that is live or waiting. The caller holds the lock of its project's board."""
    ending = ENDINGS[outcome]
    got_somewhere = acts_of(run).exclude(verb__in=_CHANGES_NOTHING).exists()
    run.to_resume = outcome == Outcome.CLEAN and is_waiting(with_what_it_began(run))
    run.status = RunStatus.WAITING if run.to_resume else ending.status
    run.outcome, run.lease_expires_at, run.ended_at = outcome, None, run.ended_at or timezone.now()
    run.save()
    revoke_child_token(run.token)
    audit.record(actor=actor, verb=AUDIT_VERBS[RunStatus(run.status)], subject=run)
    if outcome == Outcome.LIMITED and run.resumes:
        _wait_again(run.resumes, run)
    _settle_work(run, ending)
    settle_requests(run, actor)
    events.about_run(f"run.{run.status}", run)
    if outcome == Outcome.LIMITED:
        _delay(run)
    elif ending.is_a_failure:
        _keep_score(run, failed=True, got_somewhere=False)
    elif outcome == Outcome.CLEAN:
        _keep_score(run, failed=False, got_somewhere=got_somewhere or run.to_resume or was_given_only_news(run))
    wakeups.publish(runs_topic(run.role_id))


def _wait_again(earlier: Run, run: Run) -> None:
    """The conversation and its tasks return to the run that waited, or the next run would begin the work anew."""
    tasks_held_by(run).update(claimed_with=earlier.token_id)
    with_what_it_began(run)
    earlier.to_resume, earlier.asked, earlier.commissioned = True, run.asked, run.commissioned
    if run.program == earlier.program:
        earlier.session = run.session or earlier.session
    earlier.save(update_fields=["to_resume", "asked", "commissioned", "session"])
    run.resumes = None  # Only one run goes on from another.
    run.save(update_fields=["resumes"])


def _settle_work(run: Run, ending: Ending) -> None:
    agent = Actor(role=run.role, token=run.token)
    for letter in letters_held_by(run).select_for_update(of=["self"]).order_by("id"):
        if run.outcome == Outcome.CLEAN and letter.pk in run.letters:
            finish_letter(actor=agent, letter_id=letter.pk, attempt=letter.attempt)
        elif ending.blames_the_work:
            expire_claim(letter)
        else:
            release_letter(actor=agent, letter_id=letter.pk, attempt=letter.attempt)
    if not run.to_resume:
        for task in lock_tasks(list(tasks_held_by(run).values_list("pk", flat=True))):
            if ending.blames_the_work:
                expire_task(task)
            else:
                release_task(actor=agent, task_id=task.pk, attempt=task.attempt)


def _keep_score(run: Run, *, failed: bool, got_somewhere: bool) -> None:
    state = RunnerState.objects.get(role=run.role_id)
    state.limited = 0
    state.strikes = state.strikes + 1 if failed or not got_somewhere else 0
    state.rests_until = timezone.now() + _rest() * 3 ** (state.strikes - 1) if failed else None
    if state.strikes >= STRIKES_TO_PAUSE:
        # A person who resumes it has looked, so it then starts at once and afresh.
        state.strikes, state.rests_until, state.paused_after = 0, None, run
        pause_by_portal(run.role)
        events.about_run("role.paused", run)
    state.save(update_fields=["limited", "strikes", "rests_until", "paused_after"])


def _delay(run: Run) -> None:
    state = RunnerState.objects.get(role=run.role_id)
    state.rests_until = timezone.now() + min(_rest() * 12 * 2**state.limited, _LONGEST_REST)
    state.limited = min(state.limited + 1, 20)
    state.save(update_fields=["limited", "rests_until"])


def _rest() -> timedelta:
    return timedelta(seconds=settings.PORTAL_RUN_REST_SECONDS)
