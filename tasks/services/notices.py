"""The portal's letters about a task, once their reader has acted on it."""

from django.db.models import QuerySet

from messaging.models import Authority, Letter, LetterStatus
from portal.actors import Actor
from portal.db.prepared import Select, Slot
from portal.services import audit
from tasks.models import Task

# They call a role to a task. The others, such as `overdue` and `blocked`, are news that it has still to read.
_ANNOUNCING = ("created", "approved", "ready", "returned", "unblocked", "expired", "changed")
_ANNOUNCING_A_REVIEW = ("submitted", "review_passed")


def finish_announcements(actor: Actor, task: Task) -> None:
    """Call it inside the transaction in which the actor claims or reviews the task."""
    if actor.role is None:
        return
    subjects = tuple(f"[event: {event}]" for event in (*_ANNOUNCING, *_ANNOUNCING_A_REVIEW))
    for letter in _unfinished(task=task.pk, role=actor.role.pk):
        if letter.subject.startswith(subjects):
            letter.move_to(LetterStatus.DONE)
            audit.record(actor=actor, verb="finished", subject=letter)


@Select
def _unfinished() -> QuerySet[Letter]:
    letters = Letter.objects.filter(
        task_id=Slot("task"),
        recipient=Slot("role"),
        authority=Authority.SYSTEM,
        type="event",
        status__in=[LetterStatus.UNREAD, LetterStatus.IN_PROGRESS],
    )
    # A claim of letters takes its locks in the opposite order, so waiting for one could deadlock.
    return letters.select_for_update(skip_locked=True).order_by("id")
