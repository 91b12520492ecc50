"""Remembers for a day which forms a person has sent."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from portal import limits
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.models import Submission

# After this long, the same thing sent again is more likely meant than a slip.
_SLIP_WITHIN = timedelta(minutes=30)


@write_transaction
def begin(*, person: User, key: str, fingerprint: str, alike_after: int | None) -> tuple[Submission, bool]:
    """The new submission and True, or the one that it repeats and False.

    A form that adds something gives `alike_after`. It repeats one with its key, or a recent one with its fingerprint
    and an id above that. Any other repeats only the person's latest: Pause, Resume and Pause again are all meant.
    """
    take_advisory_lock(f"submissions:{person.pk}")
    theirs = Submission.objects.filter(user=person)
    repeated = Q(key=key)
    if alike_after is not None:
        repeated |= Q(fingerprint=fingerprint, pk__gt=alike_after, created_at__gt=timezone.now() - _SLIP_WITHIN)
    if earlier := max(theirs.filter(repeated), key=lambda one: (one.key == key, one.pk), default=None):
        if alike_after is not None or (is_recent(earlier) and not theirs.filter(pk__gt=earlier.pk).exists()):
            return earlier, False
        earlier.delete()
    return Submission.objects.create(user=person, key=key, fingerprint=fingerprint), True


def is_recent(submission: Submission) -> bool:
    return timezone.now() - submission.created_at < _SLIP_WITHIN


@write_transaction
def finish(submission: Submission, *, path: str) -> None:
    Submission.objects.filter(pk=submission.pk).update(done=True, path=path)


@write_transaction
def abandon(submission: Submission) -> None:
    """Nothing came of it, so it may be sent again."""
    Submission.objects.filter(pk=submission.pk).delete()


@write_transaction
def forget_old() -> None:
    oldest_kept = timezone.now() - timedelta(seconds=limits.IDEMPOTENCY_SECONDS)
    Submission.objects.filter(created_at__lte=oldest_kept).delete()
