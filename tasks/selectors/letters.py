"""Whom the board has told of what."""

from django.db.models import Exists, OuterRef, QuerySet

from messaging.models import Authority, Letter
from portal.actors import Actor
from tasks.selectors.tasks import whole_tasks


def lifecycle_letters_known_to(actor: Actor) -> QuerySet[Letter]:
    """Those of the tasks that the actor sees whole. Only their envelopes are the actor's to read."""
    letters = Letter.objects.filter(
        Exists(whole_tasks(actor).filter(pk=OuterRef("task_id"))),
        task_id__isnull=False,
        authority=Authority.SYSTEM,
        type="event",
        in_reply_to=None,
    )
    if actor.role and actor.role.is_member:
        letters = letters.filter(recipient=actor.role)
    return letters.select_related("recipient__project").defer("body")
