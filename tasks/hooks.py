"""What higher apps may want to know of the board."""

from datetime import datetime
from typing import NamedTuple

from portal.actors import Actor
from portal.extensions import ExtensionPoint
from portal.models import Role
from tasks.models import Task


class Hint(NamedTuple):
    author: Role
    text: str
    created_at: datetime


class Expected(NamedTuple):
    change: bool
    landing: bool


@ExtensionPoint
def expected_of(task: Task) -> Expected:
    """Whether the work that is being handed in must have a change, and whether a change of it is to land."""
    raise NotImplementedError


@ExtensionPoint
def check_claim(*, actor: Actor, task: Task) -> None:
    """Raise to refuse it."""


@ExtensionPoint
def hints_kept_for(task: Task) -> list[Hint]:
    """What roles have kept in order to resume this task, oldest first."""
    raise NotImplementedError


@ExtensionPoint
def task_ended(*, actor: Actor, task: Task) -> None:
    """The task is now closed or cancelled."""


@ExtensionPoint
def claim_lost(*, actor: Actor, task: Task) -> None:
    """It was cancelled or taken from the role that was working on it."""
