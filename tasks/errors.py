from django.utils.translation import gettext as _

from messaging.errors import WrongStatus
from portal.errors import Conflict, Forbidden
from tasks.models import Task


class NotHolder(Forbidden):
    code = "not_holder"


class AlreadyClaimed(Conflict):
    code = "already_claimed"


class NotReady(Conflict):
    code = "not_ready"


class Paused(Conflict):
    code = "paused"


class AtCapacity(Conflict):
    code = "at_capacity"


class DependencyCycle(Conflict):
    code = "dependency_cycle"


class OpenSubtasks(Conflict):
    code = "open_subtasks"


class StaleRevision(Conflict):
    code = "stale_revision"


class StaleStamp(Conflict):
    """The task has changed since its page was drawn. The admin adds what happened to it."""

    def __init__(self, task: Task) -> None:
        super().__init__(f"{task.ref} has changed. Read it again.")
        self.task = task


class RevisionRequired(Conflict):
    code = "revision_required"


class NobodyToDoIt(Conflict):
    code = "archived"


class ChangePending(Conflict):
    code = "change_pending"


class ChangeReported(Conflict):
    code = "change_reported"


class WrongCommit(Conflict):
    code = "wrong_commit"


class RunnerOnly(Forbidden):
    code = "runner_only"


def not_holder(task: Task) -> NotHolder:
    return NotHolder(f"You do not hold {task.ref}, and nobody acts for its holder. Claim a task before working on it.")


def wrong_status(task: Task, advice: str = "") -> WrongStatus:
    detail = _("%(ref)s is now “%(status)s”, so nothing was changed.")
    detail %= {"ref": task.ref, "status": task.get_status_display()}
    return WrongStatus(f"{detail} {advice}".strip(), status=task.status)
