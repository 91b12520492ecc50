"""What the board must know of a runner's `--worktrees` and `--merge`."""

from portal.actors import Actor
from runs.errors import InAWorktree
from runs.models import Run, RunnerState
from tasks.hooks import Expected
from tasks.models import Task


def expected_of(task: Task) -> Expected:
    if run := Run.objects.filter(token=task.claimed_with, worktrees=True).first():
        return Expected(change=True, landing=run.merge)
    state = RunnerState.objects.filter(role=task.worker_id, merge=True).first()
    return Expected(change=False, landing=state is not None and state.has_runner)


def require_own_task(*, actor: Actor, task: Task) -> None:
    """A run has one folder, so it would do another task's work on the wrong branch."""
    if actor.token is None or actor.token.parent_id is None:
        return
    if Run.objects.filter(token=actor.token, worktrees=True).exclude(task=task).exists():
        raise InAWorktree(
            f"Each task has a worktree of its own, and this run is not in that of {task.ref}. "
            "Finish your work and end your turn: a new run is started for it."
        )
