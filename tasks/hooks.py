"""What higher apps may want to know of the board."""

from portal.actors import Actor
from portal.extensions import ExtensionPoint
from tasks.models import Task


@ExtensionPoint
def task_ended(*, actor: Actor, task: Task) -> None:
    """The task is now closed or cancelled."""


@ExtensionPoint
def claim_lost(*, actor: Actor, task: Task) -> None:
    """It was cancelled or taken from the role that was working on it."""
