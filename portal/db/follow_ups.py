"""What a change does to any number of other rows.

A few are done in the change's own transaction. More are written down in it, and done in turns after the commit:
by the same request while its caller can wait, and by beat after that or after a crash.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from functools import partial, wraps
from math import inf
from typing import Any, Concatenate, ParamSpec, TypeVar

from django.db import InterfaceError, OperationalError
from django.utils import timezone

from portal.actors import Actor
from portal.db.transactions import current_write, write_transaction
from portal.db.turns import give_way, in_a_turn
from portal.models import FollowUp

P = ParamSpec("P")
T = TypeVar("T")
Step = Callable[Concatenate[Actor, Sequence[T], P], None]

log = logging.getLogger(__name__)
# Work is weighed in moves of a task, each with its audit row and its letters.
AT_ONCE, IN_A_TURN = 40, 20
# Less than the clients wait for an answer.
_CALLER_WAITS_SECONDS = 20
# Any further request leaves its share to beat, and its thread to other callers.
_finishing_requests = threading.BoundedSemaphore(2)
_STEPS: dict[str, Callable[..., None]] = {}


def follow_up(name: str, *, weight: Callable[[Any], float] = lambda item: 1) -> Callable[[Step[T, P]], Step[T, P]]:
    """Decorates `step(actor, items, **arguments)`, which is then called with any number of items, in a transaction.

    The step gets each item once, in order, and perhaps later: so it takes its own locks, and checks what is true by
    then. Items and arguments are JSON. The name is stored, so it never changes. The worker loads no view, so the
    app's `jobs` or `plugins` must import the step's module.
    """

    def decorate(step: Step[T, P]) -> Step[T, P]:
        _STEPS[name] = step

        @write_transaction
        def begin(actor: Actor, items: Sequence[T], *args: P.args, **arguments: P.kwargs) -> None:
            write = current_write()
            # It only grows, so once one follow-up has to wait, so do all that come after it.
            write.spent += sum(map(weight, items))
            if write.spent <= AT_ONCE:
                step(actor, items, *args, **arguments)
                return
            shared = {"arguments": arguments, "role": actor.role, "person": actor.user, "token": actor.token}
            rows = [FollowUp(name=name, items=piece, **shared) for piece in _pieces(items, weight)]
            if write.left_over is None:
                write.left_over = []
                write.afterwards.append(partial(_finish_for_the_caller, write.left_over))
            write.left_over += [row.pk for row in FollowUp.objects.bulk_create(rows, 200)]

        @wraps(step)
        def run(actor: Actor, items: Sequence[T], /, *args: P.args, **arguments: P.kwargs) -> None:
            if items:
                begin(actor, items, *args, **arguments)

        return run

    return decorate


def finish_all() -> None:
    _finish(list(FollowUp.objects.order_by("pk").values_list("pk", flat=True)), seconds=inf)


def are_under_way() -> bool:
    """One that keeps failing does not count for ever."""
    return FollowUp.objects.filter(created_at__gt=timezone.now() - timedelta(hours=1)).exists()


def _pieces(items: Sequence[T], weight: Callable[[T], float]) -> Iterator[list[T]]:
    piece: list[T] = []
    total = 0.0
    for item in items:
        if (total := total + weight(item)) > IN_A_TURN and piece:
            yield piece
            piece, total = [], weight(item)
        piece.append(item)
    yield piece


def _finish_for_the_caller(pks: list[int]) -> None:
    """The change has been made, so nothing that goes wrong here is the caller's to hear of."""
    if not _finishing_requests.acquire(blocking=False):
        return
    try:
        give_way()
        _finish(pks, seconds=_CALLER_WAITS_SECONDS)
    except (OperationalError, InterfaceError) as error:
        log.warning("Leaving the rest of a large change to beat: %s", error)
    finally:
        _finishing_requests.release()


def _finish(pks: list[int], *, seconds: float) -> None:
    queue, end = deque(pks), time.monotonic() + seconds
    while queue and time.monotonic() < end:
        pk = queue.popleft()
        try:
            queue += in_a_turn(partial(_do, pk))
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            log.exception("Follow-up %s failed, and beat will try it again", pk)


def _do(pk: int) -> list[int]:
    """Returns the follow-ups that this one has left in its turn."""
    write, left_over = current_write(), list[int]()
    write.spent, write.left_over = IN_A_TURN, left_over
    rows = FollowUp.objects.select_related("role__project", "person", "token").select_for_update(of=["self"])
    for row in rows.filter(pk=pk):  # Or someone else has done it.
        _STEPS[row.name](Actor(role=row.role, user=row.person, token=row.token), row.items, **row.arguments)
        row.delete()
    return left_over
