"""Builds each index over the rows that are older than it, the newest first, while the portal serves.

An index's name says how it cuts text. A new name, as after an upgrade, is built from the start.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial

from django.db.models import Model

from portal import limits
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.db.turns import TURN_SECONDS, in_a_turn
from portal.models import IndexProgress

Reindex = Callable[[Sequence[int]], None]

_ROWS = 25
_INDEXES: dict[str, tuple[type[Model], Reindex]] = {}


def register(name: str, model: type[Model], reindex: Reindex) -> None:
    """`reindex` gets some ids, inside a transaction, and must be safe to repeat."""
    _INDEXES[name] = (model, reindex)


def unfinished() -> list[str]:
    whole = set(IndexProgress.objects.filter(below=0).values_list("name", flat=True))
    return [name for name in _INDEXES if name not in whole]


def catch_up(*, seconds: float) -> None:
    """Work for about this long at most. Each short transaction keeps its progress, and lets other writers in."""
    end = time.monotonic() + seconds
    names = unfinished()
    while names:
        names = in_a_turn(partial(_advance, names))
        if time.monotonic() >= end:
            break


@write_transaction
def start_over() -> None:
    IndexProgress.objects.all().delete()


def _advance(names: list[str]) -> list[str]:
    """The indexes take turns, so that a small one does not wait for a large one. Returns those still unfinished."""
    take_advisory_lock("reindexing")
    # What an earlier version built is being overwritten, so going back to that version must build it again.
    IndexProgress.objects.exclude(name__in=_INDEXES).delete()
    below = dict(IndexProgress.objects.values_list("name", "below"))
    turns, end = list(names), time.monotonic() + TURN_SECONDS
    while turns:
        model, reindex = _INDEXES[name := turns.pop(0)]
        left = model._base_manager.filter(pk__lt=below.get(name, limits.ID)).order_by("-pk")
        pks = list(left.values_list("pk", flat=True)[:_ROWS])
        reindex(pks)
        below[name] = pks[-1] if len(pks) == _ROWS else 0
        if below[name]:
            turns.append(name)
        if time.monotonic() > end:
            break
    progress = [IndexProgress(name=name, below=pk) for name, pk in below.items()]
    IndexProgress.objects.bulk_create(progress, update_conflicts=True, unique_fields=["name"], update_fields=["below"])
    return turns
