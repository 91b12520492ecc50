"""Every verb that the audit trail stores, and how a person reads it. The board adds those of `tasks/moves.py`."""

import warnings
from typing import TYPE_CHECKING

from django.utils.translation import pgettext_lazy

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

WORDING: dict[str, "StrOrPromise"] = {
    "added evidence": pgettext_lazy("audit trail", "Evidence added"),
    "answered": pgettext_lazy("audit trail", "Answered"),
    "approved": pgettext_lazy("audit trail", "Approved"),
    "asked": pgettext_lazy("audit trail", "Asked"),
    "became ready": pgettext_lazy("audit trail", "Ready for review"),
    "changed": pgettext_lazy("audit trail", "Changed"),
    "claimed": pgettext_lazy("audit trail", "Claimed"),
    "cleared": pgettext_lazy("audit trail", "Cleared"),
    "conflicted": pgettext_lazy("audit trail", "Conflict found"),
    "created": pgettext_lazy("audit trail", "Created"),
    "discarded": pgettext_lazy("audit trail", "Discarded"),
    "dismissed": pgettext_lazy("audit trail", "Dismissed"),
    "distilled": pgettext_lazy("audit trail", "Distilled"),
    "dropped": pgettext_lazy("audit trail", "Dropped"),
    "erased": pgettext_lazy("audit trail", "Erased"),
    "expired": pgettext_lazy("audit trail", "Time ran out"),
    "extended": pgettext_lazy("audit trail", "Lease extended"),
    "failed": pgettext_lazy("audit trail", "Delivery failed"),
    "failed to notify": pgettext_lazy("audit trail", "Notification failed"),
    "finished": pgettext_lazy("audit trail", "Marked done"),
    "held": pgettext_lazy("audit trail", "Held by the circuit breaker"),
    "imported": pgettext_lazy("audit trail", "Imported"),
    "issued": pgettext_lazy("audit trail", "Issued"),
    "kept": pgettext_lazy("audit trail", "Kept for later"),
    "kept both": pgettext_lazy("audit trail", "Both kept"),
    "keyed": pgettext_lazy("audit trail", "Given a key"),
    "made a task": pgettext_lazy("audit trail", "Task made"),
    "made no task": pgettext_lazy("audit trail", "Task could not be made"),
    "noted": pgettext_lazy("audit trail", "Note added"),
    "paired": pgettext_lazy("audit trail", "Telegram account paired"),
    "passed on": pgettext_lazy("audit trail", "Passed to the new lead"),
    "promoted": pgettext_lazy("audit trail", "Promoted"),
    "proposed": pgettext_lazy("audit trail", "Proposed"),
    "pruned": pgettext_lazy("audit trail", "Old records removed"),
    "reached a limit": pgettext_lazy("audit trail", "Daily limit reached"),
    "recorded": pgettext_lazy("audit trail", "Decision recorded"),
    "recovered": pgettext_lazy("audit trail", "Recovered"),
    "registered": pgettext_lazy("audit trail", "Registered"),
    "rejected": pgettext_lazy("audit trail", "Rejected"),
    "released": pgettext_lazy("audit trail", "Released"),
    "remembered": pgettext_lazy("audit trail", "Remembered"),
    "removed": pgettext_lazy("audit trail", "Removed"),
    "removed a bot": pgettext_lazy("audit trail", "Telegram bot removed"),
    "requeued": pgettext_lazy("audit trail", "Requeued"),
    "reserved": pgettext_lazy("audit trail", "Paths reserved"),
    "restored": pgettext_lazy("audit trail", "Restored"),
    "retired": pgettext_lazy("audit trail", "Retired"),
    "retried": pgettext_lazy("audit trail", "Retried"),
    "review overdue": pgettext_lazy("audit trail", "Review overdue"),
    "revoked": pgettext_lazy("audit trail", "Revoked"),
    "run failed": pgettext_lazy("audit trail", "Run failed"),
    "run finished": pgettext_lazy("audit trail", "Run finished"),
    "run lost": pgettext_lazy("audit trail", "Run lost"),
    "run stopped": pgettext_lazy("audit trail", "Run stopped"),
    "run waits": pgettext_lazy("audit trail", "Run ended as waiting"),
    "sent": pgettext_lazy("audit trail", "Sent"),
    "set a bot": pgettext_lazy("audit trail", "Telegram bot set"),
    "started": pgettext_lazy("audit trail", "Started"),
    "superseded": pgettext_lazy("audit trail", "Superseded"),
    "tested": pgettext_lazy("audit trail", "Tested"),
    "unpaired": pgettext_lazy("audit trail", "Telegram account unpaired"),
    "uploaded": pgettext_lazy("audit trail", "Uploaded"),
    "used": pgettext_lazy("audit trail", "Permission used"),
    "withdrawn": pgettext_lazy("audit trail", "Withdrawn"),
}

# Those that tell of work going wrong. They have an index, so a change needs a migration.
SETBACKS = (
    "blocked",
    "expired",
    "failed",
    "failed to notify",
    "held",
    "made no task",
    "overdue",
    "parked",
    "returned",
    "run failed",
    "run lost",
)


def warn_if_unworded(verb: str) -> None:
    """Only a warning, so that no work is refused for want of a label. The tests make it an error."""
    if verb not in WORDING:
        warnings.warn(f"The audit verb {verb!r} has no row in WORDING in portal/verbs.py", stacklevel=2)


def wording(verb: str) -> str:
    """A verb that only another release knows is shown as it is stored."""
    return str(WORDING.get(verb, verb))
