"""`stored`, for add-ons written against the first release, whose rows hold finished English. Use `Sentence`."""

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


def translate_english(text: str) -> str:
    """Words that are not a sentence given to `stored` stay as they are."""
    for sentence, pattern in _PATTERNS.items():
        text = pattern.sub(partial(_fill, sentence), text)
    return text


def _fill(sentence: str, found: re.Match[str]) -> str:
    return gettext(sentence) % found.groupdict()
