"""A decision holds only for the task as its maker read it."""

import hashlib

from django.utils.translation import gettext as _

from portal.errors import StaleClaim
from tasks.errors import RevisionRequired, StaleRevision, StaleStamp
from tasks.models import Task


def stamp_of(task: Task) -> str:
    """Stands for all that a decision rests on. A page sends it back with the decision.

    A change is never replaced, so the attempt stands for the commit too.
    """
    state = (task.status, task.attempt, task.revision, task.blocked_reason, task.change_pending, task.landing)
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


def require_unchanged(
    task: Task, *, revision: int | None = None, attempt: int | None = None, stamp: str | None = None
) -> None:
    """Each argument is what the caller read, or None if it did not say."""
    ref = {"ref": task.ref}
    if stamp is not None and stamp != stamp_of(task):
        raise StaleStamp(task)
    if attempt not in (None, task.attempt):
        raise StaleClaim(_("%(ref)s has been worked on again since you read it, so nothing was changed.") % ref)
    if revision not in (None, task.revision):
        raise StaleRevision(_("%(ref)s was reworded after you read it, so nothing was changed. Read it again.") % ref)


def require_revision_if_reworded(task: Task, revision: int | None) -> None:
    """For an approval: once an agent has reworded the task, the person must say which wording they read."""
    if revision is None and task.reworded_by_agent:
        raise RevisionRequired(
            _("An agent has reworded %(ref)s. Read it again, and send the `revision` that you read.")
            % {"ref": task.ref}
        )
