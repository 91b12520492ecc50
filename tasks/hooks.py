"""What higher apps may want to know of the board."""

from portal.actors import Actor
from portal.hooks import Hook
from tasks.models import Task


@Hook
def task_ended(*, actor: Actor, task: Task) -> None:
    """The task is now closed or cancelled."""
