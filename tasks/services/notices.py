"""The portal's letters about a task, once their reader has acted on it."""

from messaging.models import Authority, Letter, LetterStatus
from portal.actors import Actor
from portal.services import audit
from tasks.models import Task

# They call a role to a task. The others, such as `overdue` and `blocked`, are news that it has still to read.
_ANNOUNCING = ("created", "approved", "ready", "returned", "unblocked", "expired", "changed")
_ANNOUNCING_A_REVIEW = ("submitted", "review_passed")


def finish_announcements(actor: Actor, task: Task) -> None:
    """Call it inside the transaction in which the actor claims or reviews the task."""
    if actor.role is None:
        return
    unfinished = Letter.objects.filter(
        task_id=task.pk,
        recipient=actor.role,
        authority=Authority.SYSTEM,
        type="event",
        status__in=[LetterStatus.UNREAD, LetterStatus.IN_PROGRESS],
    )
    subjects = tuple(f"[event: {event}]" for event in (*_ANNOUNCING, *_ANNOUNCING_A_REVIEW))
    # A claim of letters takes its locks in the opposite order, so waiting for one could deadlock.
    for letter in unfinished.select_for_update(skip_locked=True).order_by("id"):
        if letter.subject.startswith(subjects):
            letter.move_to(LetterStatus.DONE)
            audit.record(actor=actor, verb="finished", subject=letter)
