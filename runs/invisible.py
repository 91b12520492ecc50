"""Spells out the characters that a reader could not see, or that would reorder what they do see."""

import re
import unicodedata

# Letters and marks that draw nothing: fillers, variation selectors, the blank Braille cell and their like.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U00016fe4\U0001d159\U000e0100-\U000e01ef]"
)
_OPEN, _CLOSE = "\u27e8", "\u27e9"
SPELLED = re.compile(rf"{_OPEN}U\+[0-9A-F]+{_CLOSE}")


def is_invisible(char: str) -> bool:
    return char != " " and (unicodedata.category(char)[0] in "CZ" or bool(_BLANK.match(char)))


def spelled_out(text: str, *, keep: str = "") -> str:
    """Each becomes its code point in angle brackets. So does a real such bracket, so that no two texts read alike."""
    hidden = [char for char in set(text) if char == _OPEN or (char not in keep and is_invisible(char))]
    return text.translate({ord(char): f"{_OPEN}U+{ord(char):04X}{_CLOSE}" for char in hidden}) if hidden else text
