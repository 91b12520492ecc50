"""Remembers for a day which forms a person has sent."""

from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from portal import limits
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.models import Submission


@write_transaction
def begin(*, person: User, key: str, fingerprint: str, alike_after: int | None) -> tuple[Submission, bool]:
    """The new submission and True, or the one that it repeats and False.

    It repeats one with its key and, given `alike_after`, one with its fingerprint and an id above that.
    """
    take_advisory_lock(f"submissions:{person.pk}")
    theirs = Submission.objects.filter(user=person)
    repeated = Q(key=key)
    if alike_after is not None:
        repeated |= Q(fingerprint=fingerprint, pk__gt=alike_after, created_at__gt=_oldest_kept())
    if earlier := sorted(theirs.filter(repeated), key=lambda one: (one.key == key, one.pk)):
        return earlier[-1], False
    return Submission.objects.create(user=person, key=key, fingerprint=fingerprint), True


@write_transaction
def finish(submission: Submission, *, path: str) -> None:
    Submission.objects.filter(pk=submission.pk).update(done=True, path=path)


@write_transaction
def abandon(submission: Submission) -> None:
    """Nothing came of it, so it may be sent again."""
    Submission.objects.filter(pk=submission.pk).delete()


@write_transaction
def forget_old() -> None:
    Submission.objects.filter(created_at__lte=_oldest_kept()).delete()


def _oldest_kept() -> datetime:
    return timezone.now() - timedelta(seconds=limits.IDEMPOTENCY_SECONDS)
