"""Takes secrets out of what a program printed, before it is stored."""

import re

_TOKEN = re.compile(r"portal_(?:role|person)_[0-9a-f]+")


def masked(text: str) -> str:
    return _TOKEN.sub("[masked]", text)
