"""How texts are compared. The client uses it too, so it imports no Django.

`unicodedata.normalize` sorts a run of accents in quadratic time, holding the GIL, and makes up to 18 characters of one.
So only this module calls it on long text, a short piece at a time. Prose comes out as it would from one call.
"""

import re
import unicodedata
from functools import cache
from itertools import chain
from typing import Literal

from portal import limits

Form = Literal["NFC", "NFKC"]

# A piece does not end before what may join its last letter: a mark, or a part of a Hangul or kana syllable.
_PIECE = re.compile(r".{1,64}(?:[^\w\s!-~]|[\u1160-\u11ff\u3131-\u318e\uff9e-\uffdc]){0,16}", re.DOTALL)
_WIDE_CHARS = 4
_WIDE_IN_A_PIECE = 3


def fold(text: str) -> str:
    """One spelling for texts that differ only in letter case or Unicode form. For a name it is exact, as keys need."""
    return _fold(text, "NFKC") if len(text) <= limits.LINE_CHARS else fold_prose(text)


def fold_prose(text: str) -> str:
    return text.lower() if text.isascii() else "".join(map(fold_piece, pieces(text)))


def fold_piece(piece: str) -> str:
    return _fold(piece, _form_for(piece))


def normalized(text: str, form: Form) -> str:
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form if form == "NFC" else _form_for(one), one) for one in pieces(text))


def pieces(text: str) -> list[str]:
    """Each can be folded by itself."""
    return _PIECE.findall(text)


def _fold(text: str, form: Form) -> str:
    normal = unicodedata.normalize(form, text)
    folded = normal.casefold()
    return normal if folded == normal else unicodedata.normalize(form, folded)


def _form_for(piece: str) -> Form:
    """A crowd of signs that each stand for a word, such as ﷺ or ㌖, is no prose, and they stay as they are."""
    return "NFC" if len(_wide().split(piece, _WIDE_IN_A_PIECE + 1)) > _WIDE_IN_A_PIECE + 1 else "NFKC"


@cache
def _wide() -> re.Pattern[str]:
    signs = map(chr, chain(range(0x2000, 0x3400), range(0xFB00, 0xFE00)))
    return re.compile(f"[{''.join(one for one in signs if len(unicodedata.normalize('NFKC', one)) >= _WIDE_CHARS)}]")
