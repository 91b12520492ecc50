"""Delivers what is in the outbox: at least once, and one row at a time for each channel."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from messaging.models import Channel, ChannelKind, Notification
from messaging.models import NotificationStatus as Status
from messaging.models.notifications import HEALTH_FIELDS, TEST_EVENT
from messaging.senders import apprise_urls, webhook
from messaging.senders.failures import CRASHED, WRONG_KEY, DeliveryFailed
from portal.actors import SYSTEM
from portal.db.transactions import write_transaction
from portal.db.turns import in_batches
from portal.services import audit

log = logging.getLogger(__name__)

SENDERS = {ChannelKind.APPRISE.value: apprise_urls.send, ChannelKind.WEBHOOK.value: webhook.send}
LONGEST_BACKOFF_SECONDS = 3600
# Far shorter than a row's backoff, so that one row which always fails soon stops holding up those behind it.
LONGEST_REST_SECONDS = 60
GIVE_UP_AFTER = timedelta(days=1)
KEPT = timedelta(days=7)


def channels_with_work() -> list[int]:
    channels = Channel.objects.filter(Exists(_due(timezone.now()).filter(channel=OuterRef("pk"))))
    return list(channels.order_by("rests_until").values_list("pk", flat=True))


def deliver_due(channel_id: int) -> None:
    while notification := take_next(channel_id):
        record_outcome(notification, _try_to_send(notification))


@write_transaction
def take_next(channel_id: int) -> Notification | None:
    """Lease the channel's oldest due row, unless another worker is sending one."""
    channel = Channel.objects.select_for_update(no_key=True, of=["self"]).select_related("project").get(pk=channel_id)
    now = timezone.now()
    if channel.notifications.filter(status=Status.SENDING, lease_expires_at__gt=now).exists():
        return None
    notification = _due(now).filter(channel=channel).order_by("pk").first()
    if notification:
        notification.channel = channel
        notification.status = Status.SENDING
        notification.attempt += 1
        notification.lease_expires_at = now + timedelta(seconds=2 * settings.PORTAL_NOTIFY_SECONDS)
        notification.save(update_fields=["status", "attempt", "lease_expires_at"])
    return notification


@write_transaction
def record_outcome(taken: Notification, failure: DeliveryFailed | None) -> None:
    channel = Channel.objects.select_for_update(no_key=True).get(pk=taken.channel_id)
    notification = channel.notifications.filter(pk=taken.pk, status=Status.SENDING, attempt=taken.attempt).first()
    if notification is None:
        return  # The lease ran out, and the row is another worker's now.
    now = timezone.now()
    notification.lease_expires_at = None
    notification.errors = failure.sentences if failure else []
    _note_health(channel, notification, now)
    if failure is None:
        notification.status, notification.ended_at = Status.DELIVERED, now
        channel.failures_in_a_row, channel.rests_until = 0, now
    elif notification.event == TEST_EVENT:
        notification.status, notification.ended_at = Status.DISMISSED, now  # Its sender is looking at the outcome.
    elif failure.permanent or now - (notification.failing_since or now) >= GIVE_UP_AFTER:
        notification.status, notification.ended_at = Status.FAILED, now
        audit.record(actor=SYSTEM, verb="failed to notify", subject=channel, about=notification.about)
    else:
        channel.failures_in_a_row += 1
        channel.rests_until = now + _pause(channel.failures_in_a_row, failure, LONGEST_REST_SECONDS)
        notification.status = Status.PENDING
        notification.due_at = now + _pause(notification.attempt, failure, LONGEST_BACKOFF_SECONDS)
        notification.failing_since = notification.failing_since or now
    notification.save(update_fields=["status", "lease_expires_at", "errors", "ended_at", "due_at", "failing_since"])
    channel.save(update_fields=["failures_in_a_row", "rests_until", *HEALTH_FIELDS])


def _note_health(channel: Channel, tried: Notification, now: datetime) -> None:
    if tried.errors:
        channel.failing_since, channel.errors = channel.failing_since or now, tried.errors
        if channel.dismissed_at and tried.created_at > channel.dismissed_at:
            channel.dismissed_at = None
    elif channel.failing_since:
        channel.forget_failures()
        if tried.event == TEST_EVENT:  # A person has mended it, so what waits need not sit out its backoff.
            channel.notifications.filter(status=Status.PENDING, due_at__gt=now).update(due_at=now)


@in_batches
def forget_old(size: int) -> int:
    old = Notification.objects.filter(
        status__in=[Status.DELIVERED, Status.DISMISSED], ended_at__lte=timezone.now() - KEPT
    )
    orphaned = Notification.objects.filter(channel__in=Channel.objects.filter(removed=True))
    ids = [*old.values_list("pk", flat=True)[:size], *orphaned.values_list("pk", flat=True)[:size]][:size]
    Notification.objects.filter(pk__in=ids).delete()
    return len(ids)


def _due(now: datetime) -> QuerySet[Notification]:
    """Only what has failed waits for a time, so a clock that is set back holds up nothing else."""
    rested = Q(channel__rests_until__lte=now) | Q(channel__failures_in_a_row=0)
    return Notification.objects.filter(
        Q(lease_expires_at__isnull=True) | Q(lease_expires_at__lte=now),
        Q(rested, channel__paused=False) | Q(event=TEST_EVENT),
        Q(due_at__lte=now) | Q(attempt=0),
        status__in=[Status.PENDING, Status.SENDING],
        channel__removed=False,
    )


def _try_to_send(notification: Notification) -> DeliveryFailed | None:
    if not connection.in_atomic_block and connection.vendor != "sqlite":
        connection.close()  # Receivers that hang must not use up the database server's connections.
    try:
        if notification.channel.needs_another_key:
            raise DeliveryFailed(WRONG_KEY())
        SENDERS[notification.channel.kind](notification)
    except DeliveryFailed as failure:
        log.warning("%s did not get %s: %s", notification.channel.ref, notification, failure.reason)
        return failure
    except Exception as error:
        # Only its class is told, since its message may quote the URL.
        log.error("Sending to %s raised %s", notification.channel.ref, type(error).__name__)
        return DeliveryFailed(CRASHED(cause=type(error).__name__))
    return None


def _pause(failures: int, failure: DeliveryFailed, longest: int) -> timedelta:
    backoff = min(2 ** min(failures, 20), longest)
    return timedelta(seconds=max(backoff, min(failure.retry_after, LONGEST_BACKOFF_SECONDS)))
