"""What every dialect does for prompts that know nothing of leases, authority or the circuit breaker."""

import re
import unicodedata

from portal import limits
from portal.client.errors import Refused
from portal.client.rest import Json

# The prompts never extend a claim, so it is the longest that there is.
LEASE_SECONDS = limits.LEASE_SECONDS
_EVENT = re.compile(r"\s*\[event:\s*([\w-]+)\s*\]\s*#([0-9]{1,18})\b", re.IGNORECASE)


def stamps(letter: Json) -> Json:
    """What is added to each message. Most letters cite nothing, and keep the shape that the prompts know."""
    cited = {"cites": letter["cites"]} if letter["cites"] else {}
    cited |= if_revoked([*letter["cites"], *filter(None, [letter.get("confirmation")])])
    return {"authority": letter["authority"], "task_status": letter["task_status"], **cited}


def if_revoked(confirmations: list[Json]) -> Json:
    refs = ", ".join(one["ref"] for one in confirmations if one["status"] == "revoked")
    return {"revoked": f"No longer an approval, whatever the text says: {refs}."} if refs else {}


def if_held(letter: Json) -> Json:
    return {"status": "held", "note": letter["held_reason"]} if letter["status"] == "held" else {}


def if_paused(answer: Json) -> Json:
    """What a claim, or `GET /me`, says of a pause."""
    if not answer.get("paused"):
        return {}
    return {name: answer[name] for name in ("paused", "pause_reason", "detail") if name in answer}


def require_role(me: Json) -> Json:
    if me["kind"] != "role":
        raise Refused("forbidden", "This is a person's token. Use the token of a role.")
    return me


def folded(name: str) -> str:
    """As the address book compares names."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).strip()


def local_name(address: str, project: str) -> str:
    """A role of this project by its bare name. Any other keeps its address, so that an answer reaches it."""
    return address.removeprefix(f"{project}/")


def full_address(name: str, project: str) -> str:
    """A bare name is a role of this project, even if some project has the same name."""
    return name if "/" in name or folded(name) == "human" else f"{project}/{name.strip()}"


def event_in(subject: str) -> tuple[str, int] | None:
    """The event and the task in `[event: closed] #7 fix-login`."""
    return (match[1].lower(), int(match[2])) if (match := _EVENT.match(subject)) else None


def board_event(letter: Json) -> str | None:
    """The event that a lifecycle letter tells of. An agent can write the same subject, but not with this authority."""
    event = event_in(letter["subject"]) if letter["authority"] == "system" else None
    return event[0] if event else None
