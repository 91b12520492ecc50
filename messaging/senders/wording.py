"""A notification as people read it."""

import re
import unicodedata

from django.conf import settings

from messaging.models import Notification

# What some service reads as markup, a mention, an emoji code, a bot command or a link's scheme.
_ACTIVE = re.compile(r"[<>@*_~`\[\]{}|\\$^]|[&#!](?=\S)|(?<!\d):(?=\S)|:(?=[^\s\d])|(?<!\w)/(?=\S)")
_TO_FULL_WIDTH = 0xFEE0
_JOINERS = "\u200c\u200d"  # Persian and emoji need them.


def inert(text: str) -> str:
    """One line that no service interprets. Escapes differ by service, so each sign becomes its full-width twin."""
    visible = (c for c in " ".join(text.split()) if c in _JOINERS or unicodedata.category(c) not in ("Cc", "Cf"))
    return _ACTIVE.sub(lambda sign: chr(ord(sign[0]) + _TO_FULL_WIDTH), "".join(visible))


def link(notification: Notification) -> str:
    return f"{settings.PORTAL_PUBLIC_URL}{notification.path}"


def subject(notification: Notification) -> str:
    """An agent's text stays out of it, and so out of every mail header."""
    return inert(notification.headline)


def body(notification: Notification) -> str:
    # The quotation mark also keeps the title from starting a line, where `-` or `1.` would begin a list.
    quoted = f"“{inert(notification.title)}”\n" if notification.title else ""
    return quoted + link(notification)
