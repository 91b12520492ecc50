"""Channels and their deliveries are for the people responsible for the project, and never for an agent."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _

from messaging.models import Channel, Notification, NotificationStatus
from portal.actors import Actor
from portal.errors import NotFound
from portal.refs import Kind
from portal.selectors.book import responsible_for

NEEDS_A_PERSON_AFTER = timedelta(minutes=10)


def channels_ever_visible_to(actor: Actor) -> QuerySet[Channel]:
    return Channel.objects.filter(responsible_for(actor, "project"))


def channels_visible_to(actor: Actor) -> QuerySet[Channel]:
    return channels_ever_visible_to(actor).filter(removed=False).select_related("project")


def channels_made_by(actor: Actor, person: User) -> dict[str, list[Channel]]:
    return {"channels": list(with_failures(channels_visible_to(actor).filter(made_by=person)).order_by("pk"))}


def get_channel(actor: Actor, channel_id: int, *, lock: bool = False) -> Channel:
    channels = channels_visible_to(actor)
    channel = (channels.select_for_update(no_key=True, of=["self"]) if lock else channels).filter(pk=channel_id).first()
    if channel is None:
        raise NotFound(_("There is no channel %(ref)s that you can see.") % {"ref": Kind.CHANNEL.ref(channel_id)})
    return channel


def with_failures(channels: QuerySet[Channel]) -> QuerySet[Channel]:
    """Adds how many rows have `failed`, since when, and the id and error of the latest."""
    failed = _failed()
    return channels.annotate(
        failed=Subquery(failed.values("channel").annotate(count=Count("pk")).values("count")),
        failed_at=Coalesce(Subquery(failed.order_by("pk").values("ended_at")[:1]), "failing_since"),
        last_failed=Subquery(failed.order_by("-pk").values("pk")[:1]),
        last_error=Subquery(failed.order_by("-pk").values("errors")[:1]),
    )


def failing_channels(actor: Actor) -> QuerySet[Channel]:
    return with_failures(channels_visible_to(actor).filter(Q(Exists(_failed())) | failing_for_long()))


def failing_for_long() -> Q:
    return Q(failing_since__lte=timezone.now() - NEEDS_A_PERSON_AFTER, dismissed_at=None, paused=False)


def _failed() -> QuerySet[Notification]:
    return Notification.objects.filter(channel=OuterRef("pk"), status=NotificationStatus.FAILED)
