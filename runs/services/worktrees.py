"""What the board must know of a runner's `--worktrees` and `--merge`."""

from datetime import timedelta

from django.db.models import Q, QuerySet

from portal.actors import SYSTEM, Actor
from portal.db.prepared import Select, Slot
from portal.db.turns import in_batches
from portal.monitoring import uptime
from runs.errors import InAWorktree
from runs.models import Run, RunnerState
from runs.models.runs import lease
from tasks.hooks import Expected
from tasks.models import Task, TaskStatus
from tasks.models.changes import RUNNER_GONE, RUNNER_SILENT
from tasks.services.landing import hold_up
from tasks.services.locks import lock_due, lock_tasks

_PATIENCE = timedelta(hours=1)


def expected_of(task: Task) -> Expected:
    run = next(iter(_run_in_a_worktree(token=task.claimed_with)), None)
    state = next(iter(_merging_runner(role=task.worker_id)), None)
    return Expected(change=run is not None, landing=bool((run and run.merge) or (state and state.has_runner)))


@Select
def _run_in_a_worktree() -> QuerySet[Run]:
    return Run.objects.filter(token=Slot("token"), worktrees=True)


@Select
def _merging_runner() -> QuerySet[RunnerState]:
    return RunnerState.objects.filter(role=Slot("role"), merge=True)


def require_own_task(*, actor: Actor, task: Task) -> None:
    """A run has one folder, so it would do another task's work on the wrong branch."""
    if actor.token is None or actor.token.parent_id is None:
        return
    if Run.objects.filter(token=actor.token, worktrees=True).exclude(task=task).exists():
        raise InAWorktree(
            f"Each task has a worktree of its own, and this run is not in that of {task.ref}. "
            "Finish your work and end your turn: a new run is started for it."
        )


@in_batches
def notice_stranded_changes(size: int) -> int:
    """Tells people of handed-in work for which no runner comes. Only time in which the portal was serving counts."""
    serving = uptime.current()
    if serving is None or serving.seen_at - serving.since < lease():
        return 0
    waiting = Task.objects.filter(Q(change_pending=True) | Q(landing=True), status=TaskStatus.SUBMITTED)
    heard = Q(worker__runner_state__seen_at__gt=serving.seen_at - lease())
    served = heard & (Q(change_pending=True) | Q(worker__runner_state__merge=True))
    causes = {
        RUNNER_GONE: waiting.exclude(served).exclude(landing_waits_for=RUNNER_GONE),
        RUNNER_SILENT: waiting.filter(served, landing_waits_for="", moved_at__lt=serving.seen_at - _PATIENCE),
        "": waiting.filter(served, landing_waits_for=RUNNER_GONE),
    }
    count = 0
    for cause, due in causes.items():
        if count < size and due.exists():
            for task in lock_tasks(lock_due(due, size - count)):
                hold_up(SYSTEM, task, cause)
                count += 1
    return count
