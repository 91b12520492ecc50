"""What a program printed: its terminal codes, its length and its secrets' names. The runner imports this too."""

import re

MASK = "[masked]"
# The end of a variable's name that says that its value is a secret.
SECRET_NAME = (
    r"(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|_PASS|_PWD|_PAT|_AUTH|_KEYS)"
    r"(?:_BASE(?:64)?|_[0-9]{1,3})?"
)
INVISIBLE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b-\u200f\u2028-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb"
    "\U000e0000-\U000e007f]"
)

# Colours and cursor moves, window titles and links, and character sets.
_CODE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\x1b[()][0-~]|\x1b[78=>]"
)
# Persian and emoji need them.
_JOINERS = "\u200c\u200d"
_NOTE_CHARS = 40
_REACH = 2000


def without_codes(text: str) -> str:
    """A progress bar's states become lines, so that none hides another."""
    text = _CODE.sub("", text) if "\x1b" in text or "\x9b" in text else text
    return text.replace("\r\n", "\n").replace("\r", "\n")


def spelled_out(text: str) -> str:
    """With control codes and direction marks written as `\\x07` and `\\u202e`."""
    return INVISIBLE.sub(lambda found: found[0] if found[0] in _JOINERS else ascii(found[0])[1:-1], text)


def cut(text: str, most: int) -> str:
    """With its start and its end. It is cut between lines or else words, as half of a key would not be recognised."""
    if len(text) <= most:
        return text
    half = (most - _NOTE_CHARS) // 2
    start, end = _whole(text[:half]), _whole(text[-half:][::-1])[::-1]
    return f"{start} [… {len(text) - len(start) - len(end):,} characters …] {end}"


def _whole(text: str) -> str:
    """Without its last line or word. Of a word too long for a key, as much goes as could be one."""
    reach = max(len(text) - _REACH, 0)
    for space in "\n \t":
        if (place := text.rfind(space, reach)) >= 0:
            return text[: place + 1]
    return text[:reach]
