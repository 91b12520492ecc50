"""When two texts are the same, and when they are near.

Near-duplicates are found by MinHash. A text falls in one bucket for each of 16 bands, and texts with many words in
common share some. A bucket has 8 cells and a newcomer takes one over, so a lookup never grows with the store.
"""

import hashlib
import re
import struct
import unicodedata
from collections.abc import Iterable

from rapidfuzz import fuzz

from portal.text.spelling import fold, fold_prose, normalized

CELLS = 8
NEAR = 75
_BANDS = 16
_HASHES = struct.Struct(f"<{2 * _BANDS}I")
# Chinese and Japanese have no spaces, so each character is a word. Other words are cut short to lose their endings.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_IDEOGRAPHS}]|[^\W{_IDEOGRAPHS}]+")
_NOT_A_WORD = re.compile(r"[^\w\s]|_")
_STEM = 6
_SPACE_BY_IDEOGRAPH = re.compile(rf" (?=[{_IDEOGRAPHS}])|(?<=[{_IDEOGRAPHS}，、：；。]) ")
_FINAL_PUNCTUATION = ".!?;,:…。！？；，"


def digest_of(text: str) -> str:
    """Ignores spacing, the case of a first letter and final punctuation. `-f` and `-F` stay different."""
    plain = _SPACE_BY_IDEOGRAPH.sub("", " ".join(normalized(text, "NFC").split()))
    # A dot that stands alone or ends a path is an argument, as in `git add .` and `cd ..`.
    if not re.search(r"[ /]\.{1,2}$", plain):
        plain = plain.rstrip(_FINAL_PUNCTUATION + " ")
    return hashlib.blake2b((plain[:1].lower() + plain[1:]).encode(), digest_size=16).hexdigest()


def gist_of(text: str) -> str:
    """Looser than the digest: it also ignores letter case, quotes, emphasis, other punctuation and invisible signs."""
    spaced = _NOT_A_WORD.sub(lambda sign: _sign_in_gist(sign[0]), fold_prose(text).replace("ё", "е"))
    plain = _SPACE_BY_IDEOGRAPH.sub("", " ".join(spaced.split()))
    return hashlib.blake2b(plain.encode(), digest_size=16).hexdigest()


def topic_of(key: str) -> str:
    return fold(key).strip()


def bands_of(text: str) -> list[bytes]:
    words = {word if word.isdigit() else word[:_STEM] for word in _words(text)} or {""}
    hashes = (_HASHES.unpack(hashlib.shake_128(word.encode()).digest(_HASHES.size)) for word in words)
    least = [min(column) for column in zip(*hashes, strict=True)]
    return [struct.pack("<BII", band, least[2 * band], least[2 * band + 1]) for band in range(_BANDS)]


def cells_to_search(bands: Iterable[bytes], namespaces: Iterable[str]) -> list[int]:
    firsts = [_first_cell(band, namespace) for namespace in namespaces for band in bands]
    return [first + cell for first in firsts for cell in range(CELLS)]


def cells_to_take(bands: Iterable[bytes], namespace: str, pk: int) -> list[int]:
    # Another cell in each bucket, so that no later text displaces this one everywhere.
    choices = hashlib.shake_128(str(pk).encode()).digest(_BANDS)
    return sorted(_first_cell(band, namespace) + choice % CELLS for band, choice in zip(bands, choices, strict=True))


def nearness(one: str, other: str) -> float:
    """From 0 to 100, whatever the order of the words."""
    first, second = " ".join(_words(one)), " ".join(_words(other))
    by_order = max(fuzz.ratio(first, second), fuzz.token_sort_ratio(first, second))
    # One text inside another, as with an added “never”, is near unless the other is far longer.
    return max(by_order, fuzz.token_set_ratio(first, second) * 0.9) if by_order >= 55 else by_order


def _sign_in_gist(sign: str) -> str:
    """Signs such as `+` and `<` carry meaning, and stay."""
    category = unicodedata.category(sign)
    return "" if category == "Cf" else " " if category.startswith("P") or sign == "`" else sign


def _words(text: str) -> list[str]:
    return _WORD.findall(fold_prose(text))


def _first_cell(band: bytes, namespace: str) -> int:
    return int.from_bytes(hashlib.blake2b(band + namespace.encode(), digest_size=7).digest()) * CELLS
