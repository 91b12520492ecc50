"""The mailbox of `human`: a message to it is a confirmation, and `check-human` reads the latest of a type."""

from collections.abc import Iterator
from datetime import datetime

from portal.client.dialects.mailbox import ids
from portal.client.dialects.mailbox.callers import Caller
from portal.client.errors import Refused
from portal.client.rest import Json

_REASONS = {
    "pending": "The request is pending: no person has answered yet.",
    "expired": "The request expired: nobody answered in time. That is not a rejection. Send it again.",
    "withdrawn": "The request was withdrawn before anyone answered.",
    "superseded": "The request was superseded by a later one of another type.",
    "approved": "The approval was imported, so it is nobody's. Send the request again.",
    "rejected": "A person rejected the request.",
    "answered": "A person answered in words. That is no approval.",
    "revoked": "A person approved the request, and has since revoked that. Do not act on it.",
}
_IMPORTED = (
    "This was imported from a human.json file that agents could write to. The portal has not seen a person "
    "decide it, and it cannot be cited. Send the request again before you rely on it."
)


def ask(caller: Caller, **fields: str) -> Json:
    # `check-human` names no asker, so a second asker would be shown the lead's approval as its own.
    if not caller.me["is_lead"]:
        raise Refused("lead_only", f"Only the lead sends to human. Write to {caller.project()['lead']}.")
    return {"msg_id": ids.of_confirmation(caller.client.post("confirmations", **fields))}


def check(caller: Caller, type: str) -> Json:
    request = _latest(caller, type)
    if request is None:
        return {"confirmed": False, "reason": f"No request of type {type} has been sent to human."}
    status = request["status"]
    confirmed = status == "approved" and not request["imported"]
    verdict: Json = {"confirmed": confirmed, "msg_id": ids.of_confirmation(request)}
    if status == "rejected":
        verdict["rejected"] = True
    if status in ("approved", "rejected", "answered"):
        verdict["human_feedback"] = request["feedback"]
    if status == "revoked":
        verdict |= {"revoked": True, "human_feedback": request["revoked_reason"]}
    if not confirmed:
        verdict["reason"] = _REASONS[status]
    if request["option"]:
        verdict["option"] = request["option"]
    if request["imported"]:
        verdict |= {"imported": True, "note": _IMPORTED}
    return verdict


def _latest(caller: Caller, type: str) -> Json | None:
    """Only the lead's own requests count: a decision that a person recorded answers some other question."""
    lead = caller.me["address"] if caller.me["is_lead"] else caller.address_of(caller.project()["lead"])

    def requests(**query: object) -> Iterator[Json]:
        rows = caller.client.each("confirmations", type=type, limit=20, **query)
        return (request for request in rows if request["from"] == lead and request["type"] == type)

    # An import gives old requests new numbers, and one that is then decided here loses its mark.
    known = next((request for request in requests() if not request["imported"]), None)
    rivals = requests(since=known and known["created_at"])
    # A file may date a request in the future, which must not hide those that are sent after the import.
    possible = (one for one in rivals if not (known and one["imported"] and one["id"] < known["id"]))
    return max(possible, key=lambda request: datetime.fromisoformat(request["created_at"]), default=None)
