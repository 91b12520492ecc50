"""Runs start, ask and end under the lock of their project's board."""

from portal.actors import Actor
from runs.models import Run
from runs.selectors.runs import get_runners_run
from tasks.services.locks import lock_boards


def lock_runners_run(actor: Actor, run_id: int) -> Run:
    if actor.role:  # Anyone else is refused, and a role reports only on its own runs.
        lock_boards(actor.role.project_id)
    return get_runners_run(actor, run_id)
