"""Message ids: `msg-` and eight hex digits. The id is the object's own number, so nothing has to remember it."""

import re

from portal.client.errors import Refused
from portal.client.rest import Json

# Letters and confirmations are numbered apart, and share these ids by the top bit.
_CONFIRMATION = 0x8000_0000
_ID = re.compile(r"msg-([0-9a-f]{8})")


def of_letter(letter: Json) -> str:
    return f"msg-{letter['id']:08x}"


def of_confirmation(confirmation: Json) -> str:
    return f"msg-{_CONFIRMATION + confirmation['id']:08x}"


def letter_number(msg_id: str) -> int:
    match = _ID.fullmatch(msg_id.strip().lower())
    if not match or not 0 < int(match[1], 16) < _CONFIRMATION:
        raise unknown(msg_id)
    return int(match[1], 16)


def unknown(msg_id: str) -> Refused:
    return Refused("not_found", f"Message {msg_id} was not found in your mailbox. Give an `id` that `read` printed.")
