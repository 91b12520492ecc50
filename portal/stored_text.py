"""The portal's own sentences that are stored in English, as the API gives them, and translated on a page."""

import re
from functools import partial

from django.utils.translation import gettext

_PATTERNS: dict[str, re.Pattern[str]] = {}


def stored(sentence: str) -> str:
    """`GONE = stored(gettext_noop("Its holder, %(role)s, left."))`. It must not begin or end with a placeholder."""
    parts = re.split(r"%\((\w+)\)s", sentence)
    pattern = (f"(?P<{part}>.+?)" if number % 2 else re.escape(part) for number, part in enumerate(parts))
    _PATTERNS[sentence] = re.compile("".join(pattern))
    return sentence


def translated(text: str) -> str:
    """Any other words stay as they are, such as those that an earlier release stored."""
    for sentence, pattern in _PATTERNS.items():
        text = pattern.sub(partial(_fill, sentence), text)
    return text


def _fill(sentence: str, found: re.Match[str]) -> str:
    return gettext(sentence) % found.groupdict()
