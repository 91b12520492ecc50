"""Cutting text into the terms that search matches, whatever its language and letter case."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice
from operator import add

from portal import limits
from portal.text.spelling import fold_prose

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, less their punctuation: a space does not end each word.
UNSPACED = (
    "\u0e00-\u0e59\u0e80-\u0eff\u1000-\u1049\u1050-\u109f\u1780-\u17d3\u17db-\u17ff\u3040-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
LETTER = rf"[^\W_{UNSPACED}]"
TERM_CHARS = 40
_PIECES = re.compile(rf"([{UNSPACED}]+)|({LETTER}+)|(\S)")
_RUNS, _WORDS = re.compile(f"[{UNSPACED}]+"), re.compile(f"{LETTER}+")
_SIGNS = re.compile(rf"[^\w\s{UNSPACED}]|_")
# Chinese leaves these out at will: 数据库的备份 is 数据库备份.
_PARTICLE = re.compile("(?<=[^的之了])[的之了](?=[^的之了])")
# The signs that belong to a word, as in fix-login, i:12, #7, C# and 50%.
_OF_A_WORD = re.compile(rf"(?<={LETTER})(?:[-_./:@](?={LETTER})|#)|#(?=\d)|(?<=\d)%")
_QUOTES_AND_DASHES = ("Pi", "Pf", "Ps", "Pe", "Pd")


def plain(text: str) -> str:
    return fold_prose(text).replace("ё", "е")


def pairs(run: str) -> list[str]:
    """Of characters, in a script without spaces."""
    return list(map(add, run, run[1:]))


def without_particles(run: str) -> str:
    return _PARTICLE.sub("", run)


def terms(text: str) -> set[str]:
    """Words; pairs of characters, in scripts without spaces; and every other sign by itself, spelt safely."""
    folded = " ".join(dict.fromkeys(plain(text).split()))
    found = {word[:TERM_CHARS] for word in set(_WORDS.findall(folded))}
    found.update(map(_spelt, islice(filter(_SIGNS.match, dict.fromkeys(folded)), limits.INDEXED_SIGNS)))
    unspaced = dict.fromkeys(chain.from_iterable(map(_terms_of_run, _RUNS.findall(folded))))
    found.update(islice(unspaced, max(limits.INDEXED_PAIRS, len(text) // 3)))
    return found


def _terms_of_run(run: str) -> list[str]:
    shorter = without_particles(run)
    # A search matches the start of a term, and the last character starts no pair.
    return [run[-1], *pairs(run), *(pairs(shorter) if shorter != run else ())]


def wanted_terms(words: str) -> list[str]:
    """Those that a search asks for. The punctuation around a word is not among them."""
    typed = plain(words).split()
    found = [term for one in typed for term in _wanted(one)]
    # Someone who types nothing but dashes is looking for dashes.
    return list(dict.fromkeys(found or map(_spelt, "".join(typed))))


def bare(words: str) -> str:
    """Without the punctuation around them, as a ref is copied from a sentence."""
    return words.strip().strip("".join(sign for sign in set(words) - {"#"} if _is_ignored(sign, beside_a_word=True)))


def _wanted(typed: str) -> Iterator[str]:
    pieces = list(_PIECES.finditer(typed))
    has_word = any(not piece[3] for piece in pieces)
    for piece in pieces:
        run, word, sign = piece.groups()
        if run:
            yield from pairs(without_particles(run)) or run
        elif word:
            yield word[:TERM_CHARS]
        elif not _is_ignored(sign, beside_a_word=has_word) or _OF_A_WORD.match(typed, piece.start()):
            yield _spelt(sign)


def _is_ignored(sign: str, *, beside_a_word: bool) -> bool:
    category = unicodedata.category(sign)
    return category.startswith("P") or sign in "`<>~" if beside_a_word else category in _QUOTES_AND_DASHES


def _spelt(sign: str) -> str:
    return f"§{ord(sign):x}§"


def pattern(term: str) -> str:
    if term.startswith("§"):
        return re.escape(chr(int(term.strip("§"), 16)))
    if re.match(LETTER, term):
        # A word that begins so. With the literal first, it is found fast.
        return f"{term}(?<!{LETTER}{term}){LETTER}*"
    return "[的之了]?".join(term)
