"""The portal's own sentences, stored as a code and its values: English in the API, and translated on a page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypedDict

from django.utils.translation import gettext

from portal.stored_english import stored, translate_english

__all__ = ["VERBATIM", "Sentence", "Stored", "in_english", "stored", "translated"]

_ENGLISH: dict[str, str] = {}


class Stored(TypedDict):
    """One sentence in a JSON column, which holds a list of them. A value may be a sentence itself."""

    code: str
    values: dict[str, "str | Stored"]


@dataclass(frozen=True)
class Sentence:
    """`GONE = Sentence("gone", gettext_noop("%(role)s left."))`. Then `GONE(role=role)` is what to store."""

    code: str
    english: str

    def __post_init__(self) -> None:
        if _ENGLISH.setdefault(self.code, self.english) != self.english:
            raise ValueError(f"Another sentence has the code {self.code}")

    def __call__(self, **values: object) -> Stored:
        return {"code": self.code, "values": {name: str(value) for name, value in values.items()}}


# Words that have no sentence of their own. They are never translated.
VERBATIM = Sentence("verbatim", "%(text)s")


def in_english(sentences: Sequence[Stored]) -> str:
    return " ".join(_worded(one, str) for one in sentences)


def translated(sentences: Sequence[Stored] | str) -> str:
    if isinstance(sentences, str):
        return translate_english(sentences)
    return " ".join(_worded(one, gettext) for one in sentences)


def _worded(sentence: Stored, translate: Callable[[str], str]) -> str:
    values = {
        name: value if isinstance(value, str) else _worded(value, translate)
        for name, value in sentence["values"].items()
    }
    return translate(_ENGLISH[sentence["code"]]) % values
