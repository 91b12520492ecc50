"""Every verb that the audit trail stores, and how a person reads it. A test holds this table to the code."""

from django.utils.translation import pgettext_lazy

WORDING = {
    "accepted": pgettext_lazy("audit trail", "Accepted"),
    "added evidence": pgettext_lazy("audit trail", "Evidence added"),
    "approved": pgettext_lazy("audit trail", "Approved"),
    "asked": pgettext_lazy("audit trail", "Asked"),
    "became ready": pgettext_lazy("audit trail", "Ready for review"),
    "blocked": pgettext_lazy("audit trail", "Blocked"),
    "cancelled": pgettext_lazy("audit trail", "Cancelled"),
    "changed": pgettext_lazy("audit trail", "Changed"),
    "claimed": pgettext_lazy("audit trail", "Claimed"),
    "cleared": pgettext_lazy("audit trail", "Cleared"),
    "completed": pgettext_lazy("audit trail", "Completed"),
    "created": pgettext_lazy("audit trail", "Created"),
    "discarded": pgettext_lazy("audit trail", "Discarded"),
    "dismissed": pgettext_lazy("audit trail", "Dismissed"),
    "distilled": pgettext_lazy("audit trail", "Distilled"),
    "dropped": pgettext_lazy("audit trail", "Dropped"),
    "expired": pgettext_lazy("audit trail", "Time ran out"),
    "extended": pgettext_lazy("audit trail", "Lease extended"),
    "failed": pgettext_lazy("audit trail", "Delivery failed"),
    "failed to notify": pgettext_lazy("audit trail", "Notification failed"),
    "finished": pgettext_lazy("audit trail", "Marked done"),
    "held": pgettext_lazy("audit trail", "Held by the circuit breaker"),
    "imported": pgettext_lazy("audit trail", "Imported"),
    "issued": pgettext_lazy("audit trail", "Issued"),
    "kept": pgettext_lazy("audit trail", "Kept for later"),
    "keyed": pgettext_lazy("audit trail", "Given a key"),
    "overdue": pgettext_lazy("audit trail", "Deadline missed"),
    "parked": pgettext_lazy("audit trail", "Parked"),
    "promoted": pgettext_lazy("audit trail", "Promoted"),
    "proposed": pgettext_lazy("audit trail", "Proposed"),
    "pruned": pgettext_lazy("audit trail", "Old records removed"),
    "readied": pgettext_lazy("audit trail", "Dependencies closed"),
    "recorded": pgettext_lazy("audit trail", "Decision recorded"),
    "recovered": pgettext_lazy("audit trail", "Recovered"),
    "registered": pgettext_lazy("audit trail", "Registered"),
    "rejected": pgettext_lazy("audit trail", "Rejected"),
    "released": pgettext_lazy("audit trail", "Released"),
    "remembered": pgettext_lazy("audit trail", "Remembered"),
    "removed": pgettext_lazy("audit trail", "Removed"),
    "requeued": pgettext_lazy("audit trail", "Requeued"),
    "retired": pgettext_lazy("audit trail", "Retired"),
    "retried": pgettext_lazy("audit trail", "Retried"),
    "returned": pgettext_lazy("audit trail", "Returned for more work"),
    "review overdue": pgettext_lazy("audit trail", "Review overdue"),
    "revoked": pgettext_lazy("audit trail", "Revoked"),
    "sent": pgettext_lazy("audit trail", "Sent"),
    "submitted": pgettext_lazy("audit trail", "Handed in"),
    "superseded": pgettext_lazy("audit trail", "Superseded"),
    "tested": pgettext_lazy("audit trail", "Tested"),
    "unblocked": pgettext_lazy("audit trail", "Unblocked"),
    "uploaded": pgettext_lazy("audit trail", "Uploaded"),
    "withdrawn": pgettext_lazy("audit trail", "Withdrawn"),
}

# Those that tell of work going wrong.
SETBACKS = ("blocked", "expired", "failed", "failed to notify", "held", "overdue", "parked", "returned")


def wording(verb: str) -> str:
    """A verb that only another release knows is shown as it is stored."""
    return str(WORDING.get(verb, verb))
