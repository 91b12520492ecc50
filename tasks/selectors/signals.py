"""What an agent in the middle of its work must hear of at once."""

from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from messaging.models import Authority, Confirmation, ConfirmationStatus, Letter, LetterStatus
from portal.actors import Actor
from portal.models import Role
from tasks.models import LostClaim, Remark, Task
from tasks.selectors.tasks import held_by, questions_holding_the_lease, waits_for_steps, whole_tasks

MOST = 20
_LOSS_IS_NEWS_FOR = timedelta(hours=24)


def lost_claims(role: Role) -> list[LostClaim]:
    """Newest first, less the tasks that the role has claimed again. `words` are those of a person who cancelled."""
    recent = LostClaim.objects.filter(role=role, created_at__gte=timezone.now() - _LOSS_IS_NEWS_FOR)
    if not recent.exists():  # Nearly always, and far cheaper to ask than the query below.
        return []
    still_its_own = Exists(whole_tasks(Actor(role=role)).filter(pk=OuterRef("task")))
    reasons = Remark.objects.filter(still_its_own, task=OuterRef("task"), action="cancelled", person__isnull=False)
    claimed_again = Q(task__worker=role, task__attempt__gt=F("attempt"))
    return list(
        recent.exclude(claimed_again).annotate(words=Subquery(reasons.values("text")[:1])).order_by("-id")[:MOST]
    )


def unread_from_people(role: Role) -> QuerySet[Letter]:
    """Under a pause too, when a person often writes to say why. A decision counts if it has words or is revoked."""
    unread = Letter.objects.filter(status=LetterStatus.UNREAD, recipient=role, authority=Authority.HUMAN)
    if not unread.exists():
        return unread.none()
    revoked = Q(confirmation__status=ConfirmationStatus.REVOKED)
    with_words = unread.filter(Q(confirmation=None) | Q(confirmation__feedback__gt="") | revoked)
    return with_words.select_related("confirmation").order_by("-id")[:MOST]


def tasks_left_open(role: Role) -> QuerySet[Task]:
    """Held, and not waiting for a person's answer or for its steps."""
    return (
        held_by(role)
        .exclude(Exists(questions_holding_the_lease()) | waits_for_steps())
        .only("attempt")
        .order_by("id")[:MOST]
    )


def letters_left_open(role: Role) -> QuerySet[Letter]:
    """A question names no letter, so one that was asked since the claim counts as being about it."""
    asked_since = Confirmation.objects.filter(
        asker=role, status=ConfirmationStatus.PENDING, created_at__gte=OuterRef("claimed_at")
    )
    held = Letter.objects.filter(status=LetterStatus.IN_PROGRESS, recipient=role)
    return held.exclude(Exists(asked_since)).only("attempt").order_by("id")[:MOST]
