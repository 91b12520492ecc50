"""The task that a role's claim gets."""

from itertools import product

from django.db.models import QuerySet
from django.utils import timezone

from portal.actors import Actor
from portal.db.prepared import Slot
from portal.selectors.prepared import SelectFor
from tasks.models import Task
from tasks.selectors.tasks import ready_queues, with_parties

_MOST_QUEUES = 3


def lock_next_task(actor: Actor) -> Task | None:
    now = timezone.now()
    # Compare the queues' first tasks without locking them, since other claimers skip a locked task.
    heads = sorted((head, queue) for queue in range(_MOST_QUEUES) for head in _head(actor, queue, now=now))
    # If all are locked, wait for one. Its holder may be an edit or a sweep, which leaves it ready and wakes nobody.
    for skip_locked, (_first, queue) in product((True, False), heads):
        for task in _locked_head(actor, queue, skip_locked, now=now):
            return task
    return None


@SelectFor
def _head(actor: Actor, queue: int) -> QuerySet[Task, tuple[int, int]]:
    return _queue(actor, queue).values_list("priority", "id")[:1]


@SelectFor
def _locked_head(actor: Actor, queue: int, skip_locked: bool) -> QuerySet[Task]:
    return with_parties(_queue(actor, queue)).select_for_update(of=["self"], skip_locked=skip_locked, no_key=True)[:1]


def _queue(actor: Actor, place: int) -> QuerySet[Task]:
    queues = ready_queues(actor.require_role(), Slot("now"))
    return queues[place] if place < len(queues) else Task.objects.none()
