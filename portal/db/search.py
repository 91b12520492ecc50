"""Finding words in text, whatever their language and letter case.

Text is cut into terms here, not by the database, so that SQLite's FTS5 and PostgreSQL's GIN index find the same rows.
A row is indexed in the transaction that saves it. Code that writes searched fields in bulk calls `index` itself.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.signals import post_save
from django.utils.translation import gettext as _

from portal import limits
from portal.db.prepared import execute
from portal.errors import Invalid
from portal.text.spelling import fold

M = TypeVar("M", bound=Model)

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: a space does not end each word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_PIECES = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)|(\S)")
_TERM_CHARS = 40
# An index row's key is the object's id times this, plus its model's slot.
_SLOTS = 8

_WRITE = {
    "sqlite": "INSERT OR REPLACE INTO portal_search(rowid, terms) VALUES (%s, %s)",
    "postgresql": "INSERT INTO portal_search(rowid, terms) VALUES (%s, array_to_tsvector(string_to_array(%s, ' ')))"
    " ON CONFLICT (rowid) DO UPDATE SET terms = excluded.terms",
}
_MATCH = {"sqlite": "portal_search MATCH %s", "postgresql": "terms @@ %s::tsquery"}
_TERMS = {"sqlite": "terms", "postgresql": "array_to_string(tsvector_to_array(terms), ' ')"}
_PREFIX_AND = {"sqlite": ('"{}"*', " AND "), "postgresql": ("'{}':*", " & ")}


@dataclass(frozen=True, slots=True)
class _Indexed:
    slot: int
    fields: tuple[str, ...]


INDEXED: dict[type[Model], _Indexed] = {}


def keep_indexed(model: type[Model], *fields: str, slot: int) -> None:
    """Index these fields. `slot`, from 0 to 7, is stored in the index, so a model keeps its own for ever."""
    INDEXED[model] = _Indexed(slot, fields)
    post_save.connect(_saved, sender=model)


def terms(text: str, *, wanted: bool = False) -> set[str]:
    """Words; pairs of characters, in scripts without spaces; and every other sign by itself, spelt safely."""
    found: set[str] = set()
    for run, word, sign in set(_PIECES.findall(fold(text))):
        if run:
            found.update(map("".join, pairwise(run)))
            # A search matches the start of a term, and the last character starts no pair.
            if not wanted or len(run) == 1:
                found.add(run[-1])
        else:
            found.add(word[:_TERM_CHARS] or f"§{ord(sign):x}§")
    return found


def matching(queryset: QuerySet[M], words: str, *fields: str) -> QuerySet[M]:
    """The rows that have, for each of the words, one that begins with it. Quotes and operators are plain text.

    `fields` are for a small table that has no index, such as the address book's.
    """
    if len(words.split()) > limits.SEARCH_WORDS or len(words) > limits.LINE_CHARS:
        message = _("Search for at most %(words)s words and %(characters)s characters.")
        raise Invalid.field("q", message % {"words": limits.SEARCH_WORDS, "characters": limits.LINE_CHARS})
    wanted = terms(words, wanted=True)
    if not wanted:
        return queryset
    if indexed := INDEXED.get(queryset.model._meta.concrete_model or queryset.model):
        prefix, conjunction = _PREFIX_AND[connection.vendor]
        rows = f"SELECT rowid / {_SLOTS} FROM portal_search WHERE {_MATCH[connection.vendor]} AND rowid & 7 = %s"
        return queryset.filter(pk__in=RawSQL(rows, [conjunction.join(map(prefix.format, wanted)), indexed.slot]))
    texts = ((pk, f" {_joined(values)}") for pk, *values in queryset.values_list("pk", *fields))
    return queryset.filter(pk__in=[pk for pk, text in texts if all(f" {term}" in text for term in wanted)])


def index(objects: Iterable[Model]) -> None:
    for instance in objects:
        indexed = INDEXED[type(instance)]
        text = _joined(getattr(instance, field) for field in indexed.fields)
        execute(_WRITE[connection.vendor], [instance.pk * _SLOTS + indexed.slot, text])


def forget(model: type[Model], pks: Collection[int]) -> None:
    """For rows that are being deleted."""
    with connection.cursor() as cursor:
        keys = [(pk * _SLOTS + INDEXED[model].slot,) for pk in pks]
        cursor.executemany("DELETE FROM portal_search WHERE rowid = %s", keys)


def dump() -> Iterator[tuple[int, str]]:
    """The whole index, in a form that `load` takes on either database."""
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT rowid, {_TERMS[connection.vendor]} FROM portal_search")
        while rows := cursor.fetchmany(500):
            yield from rows


def load(rows: Iterable[tuple[int, str]]) -> None:
    with connection.cursor() as cursor:
        # Both drivers take any iterable.
        cursor.executemany(_WRITE[connection.vendor], rows)  # type: ignore[arg-type]


def _joined(values: Iterable[object]) -> str:
    return " ".join(terms(" ".join(str(value or "") for value in values)))


def _saved(sender: type[Model], instance: Model, update_fields: Collection[str] | None, **kwargs: Any) -> None:
    if update_fields is None or any(field in update_fields for field in INDEXED[sender].fields):
        index([instance])
