"""Whether a standing permission covers a command. It knows a small, safe part of the shell's grammar, and no more."""

import re

from runs.invisible import is_invisible

# Refused even in quotes, since shells disagree on what quotes protect, and some builtins evaluate their arguments.
_NEVER = frozenset(";&|<>$`\\")
# Not possessive: early releases of Python 3.11 match too much with that. No two choices begin alike, so it is linear.
_WORD = r"""(?:[^ '"(){}!#]|'[^']*'|"[^"!]*")+"""
_WORDS = re.compile(rf"{_WORD}(?: +{_WORD})*")


def simple_words(command: str) -> list[str] | None:
    """The words of one simple command, as they are written. None for anything else."""
    if not (all(map(_is_plain, set(command))) and _WORDS.fullmatch(command)):
        return None
    words: list[str] = re.findall(_WORD, command)
    return None if "=" in words[0] else words


def begins_with(command: str, first_words: str) -> bool:
    """A long command is parsed only for a permission that could match it, as this runs under the board's lock."""
    if (first := simple_words(first_words)) is None or not re.match(" +".join(map(re.escape, first)), command):
        return False
    return (simple_words(command) or [])[: len(first)] == first


def _is_plain(char: str) -> bool:
    """Beyond ASCII only letters and digits, since PowerShell takes typographic quotes for real ones."""
    return char not in _NEVER and not is_invisible(char) and (char.isascii() or char.isalnum())
