"""Keeps recall's index in step with the entries in force, in the transaction that changes them.

Saving an entry is enough. Code that changes entries in bulk calls `refresh`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from django.db import connection
from django.db.models.signals import post_save

from governance.models import EntryTerms, Memory, Posting
from governance.recall import bitmaps, terms
from portal.db import reindexing
from portal.db.transactions import take_advisory_lock
from portal.text import stems

# Besides its words, an entry is listed under these, which no word can be.
EVERY_ENTRY = "*"
LENGTH_PLANES = [f"#{place}" for place in range(14)]
# And a word that occurs at least so often is listed again.
REPEATS = (2, 3, 4, 5, 6, 8, 11)
_TEXTS = ("text", "key", "why_it_matters")
_FOLLOWED = {*_TEXTS, "status", "namespace", "memory_class"}
# Raise it when text is cut differently, and every portal rebuilds its index.
_VERSION = 2
_TERMS_AT_ONCE = 5000


def repeated(term: str, times: int) -> str:
    return f"{term}*{times}"


def of_class(memory_class: str) -> str:
    return f"={memory_class}"


def keep_indexed() -> None:
    post_save.connect(_saved, sender=Memory)
    reindexing.register(f"recall {_VERSION}, stems {stems.VERSION}", Memory, refresh)


def refresh(pks: Sequence[int]) -> None:
    """Index these entries as they are now. One that is out of force, or gone, leaves no word behind."""
    rows, indexed = Memory.objects.filter(pk__in=pks), EntryTerms.objects.filter(pk__in=pks)
    _lock(rows.values_list("namespace", flat=True).union(indexed.values_list("namespace", flat=True)))
    old = list(indexed)
    if old:
        indexed.delete()
    _replace(old, [_terms_of(row) for row in rows if row.is_in_force])


def _saved(instance: Memory, created: bool, update_fields: Collection[str] | None, **kwargs: Any) -> None:
    if created:
        if instance.is_in_force:
            _lock([instance.namespace])
            _replace([], [_terms_of(instance)])
    elif not instance.is_candidate and (update_fields is None or _FOLLOWED.intersection(update_fields)):
        refresh([instance.pk])


def _lock(namespaces: Iterable[str]) -> None:
    """A posting is read, changed and written back, and may not be there yet to be locked."""
    for namespace in sorted(namespaces):
        take_advisory_lock(f"recall:{namespace}")


def _terms_of(memory: Memory) -> EntryTerms:
    found, length = terms.of_entry("\n".join(getattr(memory, field) for field in _TEXTS))
    length = min(length, 2 ** len(LENGTH_PLANES) - 1)
    return EntryTerms(
        id=memory.pk, namespace=memory.namespace, memory_class=memory.memory_class, length=length, terms=" ".join(found)
    )


def _listed_under(entry: EntryTerms) -> list[str]:
    counts = Counter(entry.terms.split())
    length = [plane for place, plane in enumerate(LENGTH_PLANES) if entry.length >> place & 1]
    again = [repeated(term, times) for times in REPEATS for term, count in counts.items() if count >= times]
    return [EVERY_ENTRY, of_class(entry.memory_class), *length, *counts, *again]


def _replace(old: Sequence[EntryTerms], new: Sequence[EntryTerms]) -> None:
    # For each term of a block, the entries that join or leave it. One that does both is left as it is.
    flips: dict[tuple[str, int], dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for entry in [*old, *new]:
        block, place = divmod(entry.pk, bitmaps.BLOCK)
        for term in _listed_under(entry):
            flips[entry.namespace, block][term] ^= 1 << place
    for (namespace, block), by_term in flips.items():
        changed = [(term, bits) for term, bits in by_term.items() if bits]
        for start in range(0, len(changed), _TERMS_AT_ONCE):
            _flip(namespace, block, dict(changed[start : start + _TERMS_AT_ONCE]))
    EntryTerms.objects.bulk_create(new)


def _flip(namespace: str, block: int, flips: dict[str, int]) -> None:
    postings = Posting.objects.filter(namespace=namespace, block=block)
    for term, stored in postings.filter(term__in=flips).values_list("term", "entries"):
        flips[term] ^= bitmaps.unpacked(bytes(stored))
    if emptied := [term for term, bits in flips.items() if not bits]:
        postings.filter(term__in=emptied).delete()
    _store(namespace, block, {term: bitmaps.packed(bits) for term, bits in flips.items() if bits})


def _store(namespace: str, block: int, entries: dict[str, bytes]) -> None:
    upsert = (
        "INSERT INTO governance_posting (namespace, block, term, entries) {}"
        " ON CONFLICT (term, namespace, block) DO UPDATE SET entries = excluded.entries"
    )
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # One statement, since an entry in Chinese has thousands of terms.
            rows = "SELECT %s, %s, * FROM unnest(%s::text[], %s::bytea[])"
            cursor.execute(upsert.format(rows), [namespace, block, list(entries), list(entries.values())])
        else:
            cursor.executemany(
                upsert.format("VALUES (%s, %s, %s, %s)"), [(namespace, block, *row) for row in entries.items()]
            )
