"""The runner's heartbeat, and what happens when it stops."""

from datetime import timedelta
from decimal import Decimal

from django.db.models import Q
from django.utils import timezone

from messaging.models import Letter, LetterStatus
from portal import limits
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.db.turns import in_batches
from portal.models import Role
from portal.monitoring import uptime
from runs.models import Outcome, Run, RunnerState, RunStatus
from runs.models.runs import lease
from runs.selectors.runs import get_runners_run, letters_held_by, open_questions, tasks_held_by
from runs.selectors.waking import is_waiting
from runs.services.ending import end, note_usage
from tasks.services.locks import lock_due


def note_runner(role: Role, *, merge: bool) -> None:
    if not RunnerState.objects.filter(role=role, merge=merge, seen_at__gt=timezone.now() - lease() / 4).exists():
        write_transaction(RunnerState.objects.update_or_create)(
            role=role, defaults={"seen_at": timezone.now(), "merge": merge}
        )


@write_transaction
def renew_run(
    *, actor: Actor, run_id: int, tokens: int | None = None, usd: Decimal | None = None, session: str = ""
) -> Run:
    """A run that has ended is given back as it is, so that its runner learns of that."""
    run = get_runners_run(actor, run_id)
    expires_at = timezone.now() + lease()
    if Run.objects.filter(pk=run.pk, status=RunStatus.RUNNING).update(lease_expires_at=expires_at):
        run.lease_expires_at = expires_at
        note_usage(run, tokens=tokens, usd=usd, session=session)
        _keep_claims(run)
        note_runner(run.role, merge=run.merge)
    else:
        run.refresh_from_db()
    return run


@in_batches
def recover_lost_runs(size: int) -> int:
    """A runner cannot be heard while the portal is away, so only time in which it was serving counts."""
    serving = uptime.current()
    if serving is None or serving.seen_at - serving.since < lease():
        return 0
    silent = Run.objects.filter(status=RunStatus.RUNNING, lease_expires_at__lte=serving.seen_at)
    if not silent.exists():
        return 0
    runs = list(Run.objects.filter(pk__in=lock_due(silent, size)).select_related("role__project"))
    for run in runs:
        end(run, Outcome.LOST)
    return len(runs)


def keep_waiting_runs() -> None:
    """A waiting run keeps its task for as long as it waits. One with nothing left to go on with is let go."""
    for run in Run.objects.filter(to_resume=True).select_related("role__project"):
        if tasks_held_by(run).filter(_runs_out_soon()).exists() and (run.role.pause or is_waiting(run)):
            write_transaction(_keep_claims)(run)
        elif not (tasks_held_by(run).exists() or open_questions(run).exists() or _has_unread_answer(run)):
            write_transaction(Run.objects.filter(pk=run.pk).update)(to_resume=False)


def _has_unread_answer(run: Run) -> bool:
    return Letter.objects.filter(status=LetterStatus.UNREAD, recipient=run.role, confirmation__in=run.asked).exists()


def _keep_claims(run: Run) -> None:
    """For as long as a lease can be. The run's end gives them back, and a night's sleep of a laptop must not."""
    expires_at = timezone.now() + timedelta(seconds=limits.LEASE_SECONDS)
    tasks_held_by(run).filter(_runs_out_soon()).update(lease_expires_at=expires_at, lease_seconds=limits.LEASE_SECONDS)
    letters_held_by(run).filter(_runs_out_soon()).update(lease_expires_at=expires_at)


def _runs_out_soon() -> Q:
    return Q(lease_expires_at__lt=timezone.now() + timedelta(seconds=limits.LEASE_SECONDS - 3600))
