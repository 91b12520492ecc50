"""Finding a text again in the forms that it takes when it is copied: quoted, escaped, on one line, or cut short."""

import json
import re
from collections.abc import Iterable
from typing import Any

ERASED = "[erased]"
_WORD = re.compile(r"[^\W_]+")
_BETWEEN_WORDS = r"(?-i:\\[nrt]|[\W_]){1,40}"
# A title or an excerpt keeps at least this much of a text, and ends with an ellipsis.
_HEAD_CHARS = 40
# Where an API answer has what someone wrote.
_PROSE_KEYS = ("text", "summary", "why_it_matters", "key")


class Redactor:
    """Puts a mark in the place of some texts.

    A text as short as "Done" says nothing of where it came from. It goes only where it is a whole value of an answer.
    `slugs` were made from a text. They go only where they stand letter for letter.
    """

    def __init__(self, texts: Iterable[str], *, labels: Iterable[str] = (), slugs: Iterable[str] = ()) -> None:
        texts = {text for text in texts if _WORD.search(text)} - {ERASED}
        self._whole = texts | set(labels) - {""}
        distinct = sorted(filter(_is_distinct, texts), key=len, reverse=True)
        self._patterns: dict[str, re.Pattern[str]] = {}
        self._forms = [(_probe(form).lower(), form) for text in distinct for form in _forms(text)]
        self._slugs = sorted(filter(_is_distinct, set(slugs)), key=len, reverse=True)
        # A value that holds one of the texts holds one of these, which a database can look for.
        self.probes = sorted({_probe(form) for text in (*self._whole, *self._slugs) for form in _forms(text)})

    def redact(self, value: Any, key: str = "") -> Any:
        """A string, or anything that JSON holds."""
        if isinstance(value, dict):
            return {name: self.redact(one, name) for name, one in value.items()}
        if isinstance(value, list):
            return [self.redact(one) for one in value]
        if not isinstance(value, str):
            return value
        if key in _PROSE_KEYS and value in self._whole:
            return ERASED
        lowered = value.lower()
        for probe, form in self._forms:
            if probe in lowered:
                if form not in self._patterns:  # A long history has thousands, and few are ever needed.
                    self._patterns[form] = _pattern(form)
                value = self._patterns[form].sub(ERASED, value)
        for slug in self._slugs:
            if slug in value:
                value = re.sub(rf"(?<![\w-]){re.escape(slug)}(?![\w-])", ERASED, value)
        return value


def _is_distinct(text: str) -> bool:
    return len(text) >= 12 or (len(text) >= 6 and not re.fullmatch(r"(?:[^\W\d_]|[ .])*|[\d .]*", text))


def _forms(text: str) -> list[str]:
    text = text.strip()
    return [text] if text.isascii() else [text, re.sub(r"[^\x00-\x7f]+", lambda run: json.dumps(run[0])[1:-1], text)]


def _probe(text: str) -> str:
    words: list[str] = _WORD.findall(text[:_HEAD_CHARS]) or _WORD.findall(text) or [text]
    return max(words, key=len)


def _pattern(text: str) -> re.Pattern[str]:
    words = _WORD.findall(text)
    before, after = text[: text.index(words[0])], text[text.rindex(words[-1]) + len(words[-1]) :]
    loosely = _BETWEEN_WORDS.join(map(re.escape, words))
    # "Port 80" is not in "Port 8080".
    ends = r"(?![a-z0-9])" if words[-1].isascii() else ""
    ways = [
        re.escape(text) + ("" if after else ends),
        f"(?:{re.escape(before)})?{loosely}{ends}(?:{re.escape(after)})?",
    ]
    if len(text) > _HEAD_CHARS and (head := _WORD.findall(text[:_HEAD_CHARS])):
        ways.append(_BETWEEN_WORDS.join(map(re.escape, head)) + f"[^…]{{0,{len(text)}}}…")
    return re.compile("|".join(ways), re.IGNORECASE)
