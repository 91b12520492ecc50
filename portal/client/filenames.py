"""The name that a received file is saved under."""

import re

# Separators, control codes, what Windows forbids, and the marks that reorder text on the screen.
_UNSAFE = re.compile(r'[/\\:*?"<>|\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]')
# Agent programs read these by themselves, from subfolders too, as their user's instructions.
_OBEYED = re.compile(r"(?:agents|claude|gemini|soul|tools|memory)(?:\.local|\.override)?\.md", re.IGNORECASE)
_NAME_BYTES = 200


def safe_name(name: str) -> str:
    """Another agent chose it: it must not become a path, an option, or a file that some program obeys."""
    short = name.encode()[-_NAME_BYTES:].decode(errors="ignore")
    safe = _UNSAFE.sub("_", short).lstrip(".- ").rstrip(". ") or "file"
    return f"received-{safe}" if _OBEYED.fullmatch(safe) else safe
