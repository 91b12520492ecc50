"""What letters and confirmations need to know about tasks. The board registers the answers."""

from collections.abc import Collection, Sequence

from messaging.models import Confirmation
from portal.actors import Actor
from portal.errors import Invalid
from portal.extensions import ExtensionPoint
from portal.refs import Kind


@ExtensionPoint
def knows_task(actor: Actor, task_id: int) -> bool:
    """Whether the task exists, as far as this actor may know."""
    raise NotImplementedError


@ExtensionPoint
def task_statuses(task_ids: Collection[int]) -> dict[int, str]:
    """The status of each of these tasks now."""
    raise NotImplementedError


@ExtensionPoint
def opens_a_task(confirmations: Sequence[Confirmation]) -> set[int]:
    """The ids of those whose approval would also approve the proposed task that they name."""
    raise NotImplementedError


@ExtensionPoint
def load_tasks(confirmations: Sequence[Confirmation]) -> None:
    """Set `task` on those that name one, for the admin to show."""


def require_task(actor: Actor, task_id: int | None) -> None:
    if task_id is not None and not any(knows_task(actor, task_id)):
        raise Invalid.field("task", f"There is no task {Kind.TASK.ref(task_id)}.")
