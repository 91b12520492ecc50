"""Finding words in text, whatever their language and letter case.

Text is cut into terms in Python, not by the database, so that SQLite's FTS5 and PostgreSQL's GIN find the same rows.
A row is indexed in the transaction that saves it. Code that writes searched fields in bulk calls `index` itself.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.signals import post_save
from django.utils.translation import gettext as _

from portal import limits
from portal.db import reindexing
from portal.db.prepared import execute
from portal.errors import Invalid
from portal.text import words as cutting
from portal.text.readings import have_all, read

M = TypeVar("M", bound=Model)

# An index row's key is the object's id times this, plus its model's slot.
_SLOTS = 8
# Each further slot has a range of keys to itself.
_RANGE = 2**56
# Raise it when text is cut differently, and every portal rebuilds its index.
_VERSION = 2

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

    def key(self, pk: int) -> int:
        return pk * _SLOTS + (self.slot if self.slot < _SLOTS else self.slot * _RANGE)


INDEXED: dict[type[Model], _Indexed] = {}


def keep_indexed(model: type[Model], *fields: str, slot: int) -> None:
    """Index these fields. `slot`, from 0 to 127, is stored in the index, so a model keeps its own for ever."""
    INDEXED[model] = _Indexed(slot, fields)
    post_save.connect(_saved, sender=model)
    reindexing.register(f"search {_VERSION}: {slot} {' '.join(fields)}", model, partial(_reindex, model))


def terms(text: str, *, wanted: bool = False) -> set[str]:
    return set(cutting.wanted_terms(text)) if wanted else cutting.terms(text)


def terms_to_find(words: str) -> list[str]:
    if len(words.split()) > limits.SEARCH_WORDS or len(words) > limits.LINE_CHARS:
        message = _("Search for at most %(words)s words and %(characters)s characters.")
        raise Invalid.field("q", message % {"words": limits.SEARCH_WORDS, "characters": limits.LINE_CHARS})
    return cutting.wanted_terms(words)


def matching(queryset: QuerySet[M], words: str, *fields: str) -> QuerySet[M]:
    """The rows that have, for each of the words, one that begins with it. There are no operators.

    `fields` are for a small table that has no index, such as the address book's.
    """
    wanted = terms_to_find(words)
    return having(queryset, wanted, *fields) if wanted else queryset


def having(queryset: QuerySet[M], wanted: Collection[str], *fields: str) -> QuerySet[M]:
    if indexed := INDEXED.get(queryset.model._meta.concrete_model or queryset.model):
        prefix, conjunction = _PREFIX_AND[connection.vendor]
        first = indexed.key(0)
        rows = (
            f"SELECT (rowid - {first}) / {_SLOTS} FROM portal_search WHERE {_MATCH[connection.vendor]}"
            f" AND rowid & 7 = {first & 7} AND rowid BETWEEN {first} AND {first + _RANGE - _SLOTS}"
        )
        return queryset.filter(pk__in=RawSQL(rows, [conjunction.join(map(prefix.format, wanted))]))
    texts = ((pk, text_of(values)) for pk, *values in queryset.values_list("pk", *fields))
    return queryset.filter(pk__in=[pk for pk, text in texts if have_all(read([text], wanted), wanted)])


def models_having(term: str) -> set[type[Model]]:
    """Those of which some row, anyone's, has a word that begins so."""
    prefix, _conjunction = _PREFIX_AND[connection.vendor]
    first_keys = f"SELECT DISTINCT rowid & {7 - _RANGE} FROM portal_search WHERE {_MATCH[connection.vendor]}"
    found = {key for [key] in execute(first_keys, [prefix.format(term)])}
    return {model for model, indexed in INDEXED.items() if indexed.key(0) in found}


def text_of(value: object) -> str:
    """Of a column, or of several. Of JSON, only the values."""
    if isinstance(value, dict | list | tuple):
        return "\n".join(map(text_of, value.values() if isinstance(value, dict) else value))
    return str(value or "")


def index(objects: Iterable[Model]) -> None:
    for instance in objects:
        indexed = INDEXED[type(instance)]
        _write(indexed.key(instance.pk), [getattr(instance, field) for field in indexed.fields])


def forget(model: type[Model], pks: Collection[int]) -> None:
    """For rows that are being deleted."""
    with connection.cursor() as cursor:
        keys = [(INDEXED[model].key(pk),) for pk in pks]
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


def _write(key: int, values: Sequence[object]) -> None:
    execute(_WRITE[connection.vendor], [key, " ".join(cutting.terms(text_of(values)))])


def _reindex(model: type[Model], pks: Sequence[int]) -> None:
    """It locks no row, which a claim would then skip. Instead it reads again, until nobody has changed any."""
    indexed = INDEXED[model]
    rows = model._base_manager.filter(pk__in=pks).order_by("pk").values_list("pk", *indexed.fields)
    written: dict[int, list[object]] = {}
    while (current := {pk: values for pk, *values in rows.all()}) != written:
        forget(model, written.keys() - current.keys())
        for pk, values in current.items():
            if written.get(pk) != values:
                _write(indexed.key(pk), values)
        written = current


def _saved(sender: type[Model], instance: Model, update_fields: Collection[str] | None, **kwargs: Any) -> None:
    if update_fields is None or any(field in update_fields for field in INDEXED[sender].fields):
        index([instance])
