"""The terms of an entry and of a question."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from portal.text.stems import FUNCTION_WORDS, stem
from portal.text.words import LETTER, TERM_CHARS, UNSPACED, pairs, plain, without_particles

_PIECES = re.compile(rf"([{UNSPACED}]+)|({LETTER}+)(?:['’]s(?!{LETTER}))?")
# What is "backed up" has a backup, and who has "logged in" a login. No stemmer sees that.
_PHRASAL = re.compile(r"\b([a-z]{2,20})[ -](?=(up|down|in|out|on|off|over|back)\b)")
_JOINED = "+"
_FUNCTION_WORD_WEIGHT = 0.2
_CHARACTER_WEIGHT = 0.5


@dataclass(frozen=True, slots=True)
class Wanted:
    """One term of a question. An entry has it if it has any of the spellings."""

    spellings: tuple[str, ...]
    weight: float
    # Whether an entry needs it to have "every word".
    is_word: bool

    @property
    def has_a_subject(self) -> bool:
        return self.weight == 1


def of_entry(text: str) -> tuple[list[str], int]:
    """And its length, in words or in characters of a script without spaces."""
    folded, length = plain(text), 0
    found: list[str] = []
    for run, word in _PIECES.findall(folded):
        found += [*run, *pairs(without_particles(run))] if run else [stem(word[:TERM_CHARS])]
        length += len(run) or 1
    return [*found, *(_JOINED + one for one in _phrasal(folded))], length


def of_question(text: str) -> list[Wanted]:
    found: dict[str, Wanted] = {}
    for one in _wanted(plain(text)):
        known = found.setdefault(one.spellings[0], one)
        if (one.is_word, one.weight) > (known.is_word, known.weight):
            found[one.spellings[0]] = one
    return list(found.values())


def _wanted(folded: str) -> Iterator[Wanted]:
    for run, word in _PIECES.findall(folded):
        if word:
            root = stem(word[:TERM_CHARS])
            yield Wanted((root, _JOINED + root), _weight(word, 1), is_word=True)
        for one in run:
            yield Wanted((one,), _weight(one, _CHARACTER_WEIGHT if run[1:] else 1), is_word=not run[1:])
        for pair in pairs(without_particles(run)):
            yield Wanted((pair,), _weight(pair, 1), is_word=True)
    for joined in _phrasal(folded):
        yield Wanted((joined,), 1, is_word=False)


def _weight(word: str, otherwise: float) -> float:
    return _FUNCTION_WORD_WEIGHT if word in FUNCTION_WORDS else otherwise


def _phrasal(folded: str) -> list[str]:
    return [stem(stem(verb) + particle) for verb, particle in _PHRASAL.findall(folded) if verb not in FUNCTION_WORDS]
