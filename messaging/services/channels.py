"""People setting up channels, and dealing with what failed on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.conf import settings
from django.db import transaction
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from messaging.delivery_threads import wake_worker
from messaging.errors import WrongStatus
from messaging.models import Channel, ChannelKind, Notification, NotificationStatus
from messaging.models.notifications import HEALTH_FIELDS, TEST_EVENT
from messaging.selectors.channels import failing_for_long, get_channel
from messaging.senders import apprise_urls, webhook
from messaging.services.notifications import EVENTS, headline, named
from portal import limits
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.errors import Invalid
from portal.selectors.addresses import resolve_project
from portal.services import audit
from portal.services.changes import apply_changes
from portal.text.checks import nearest, require_line


@dataclass(frozen=True, slots=True, kw_only=True)
class Destination:
    kind: str
    url: str = field(repr=False)
    masked_url: str


def check_destination(*, kind: str, url: str) -> Destination:
    """Slow for an Apprise URL, so it comes before the transaction. It sends nothing."""
    url = url.strip()
    require_line("url", url, limit=limits.URL_CHARS)
    describe = webhook.describe if kind == ChannelKind.WEBHOOK else apprise_urls.describe
    return Destination(kind=kind, url=url, masked_url=describe(url))


@write_transaction
def add_channel(
    *, actor: Actor, project: str, destination: Destination, name: str = "", events: Sequence[str] | None = None
) -> Channel:
    """With no `events`, it wants every one."""
    channel = Channel(
        made_by=actor.require_person(),
        project=resolve_project(actor, project),
        kind=destination.kind,
        url=destination.url,
        masked_url=destination.masked_url,
        secret=webhook.new_secret() if destination.kind == ChannelKind.WEBHOOK else "",
        events=_known(list(EVENTS) if events is None else events),
    )
    channel.name = name or channel.default_name
    require_line("name", channel.name, limit=limits.NAME_CHARS)
    channel.save()
    audit.record(actor=actor, verb="created", subject=channel, to=channel.masked_url)
    return channel


@write_transaction
def change_channel(
    *,
    actor: Actor,
    channel_id: int,
    name: str | None = None,
    destination: Destination | None = None,
    events: Sequence[str] | None = None,
    paused: bool | None = None,
) -> Channel:
    channel = get_channel(actor, channel_id, lock=True)
    wanted = {"name": name, "paused": paused, "events": None if events is None else _known(events)}
    if destination:
        wanted |= {"url": destination.url, "masked_url": destination.masked_url}
    unnamed = channel.name == channel.default_name
    changed = apply_changes(channel, {key: value for key, value in wanted.items() if value is not None})
    require_line("name", channel.name, limit=limits.NAME_CHARS)
    if "url" in changed:
        channel.made_by = actor.user
        channel.forget_failures()
        if unnamed and "name" not in changed:
            channel.name = channel.default_name
    if changed:
        channel.save(update_fields={*changed, "name", "made_by", *HEALTH_FIELDS})
        audit.record(actor=actor, verb="changed", subject=channel, fields=sorted(changed.keys() - {"masked_url"}))
        _try_again_now(channel)
    return channel


@write_transaction
def replace_secret(*, actor: Actor, channel_id: int) -> Channel:
    channel = get_channel(actor, channel_id, lock=True)
    if channel.kind != ChannelKind.WEBHOOK:
        raise Invalid(_("Only a webhook has a signing secret."))
    channel.secret = webhook.new_secret()
    channel.save(update_fields=["secret"])
    audit.record(actor=actor, verb="changed", subject=channel, fields=["secret"])
    return channel


@write_transaction
def remove_channel(*, actor: Actor, channel_id: int) -> Channel:
    """The row stays, without its secrets, so that a transaction which is queuing an event for it can still commit."""
    channel = get_channel(actor, channel_id, lock=True)
    channel.removed, channel.url, channel.secret = True, "", ""
    channel.save(update_fields=["removed", "url", "secret"])
    audit.record(actor=actor, verb="removed", subject=channel)
    return channel


@write_transaction
def send_test(*, actor: Actor, channel_id: int) -> Notification:
    """It goes through the worker, as an event does, but is tried only once."""
    channel = get_channel(actor, channel_id, lock=True)
    who, path = named(actor), f"/admin/messaging/channel/{channel.pk}/"
    with translation.override(settings.LANGUAGE_CODE):
        said = headline(TEST_EVENT, who, channel.project.address)
    audit.record(actor=actor, verb="tested", subject=channel)
    transaction.on_commit(wake_worker, robust=True)
    return channel.notifications.create(event=TEST_EVENT, about=channel.ref, headline=said, who=who, path=path)


@write_transaction
def retry_failed(*, actor: Actor, channel_id: int) -> Channel:
    channel = get_channel(actor, channel_id, lock=True)
    failed = channel.notifications.filter(status=NotificationStatus.FAILED)
    if not (count := failed.update(status=NotificationStatus.PENDING, ended_at=None, failing_since=None)):
        raise _nothing_failed()
    audit.record(actor=actor, verb="retried", subject=channel, count=count)
    _try_again_now(channel)
    return channel


@write_transaction
def dismiss_failed(*, actor: Actor, channel_id: int, up_to: int = limits.ID) -> Channel:
    """`up_to` is the latest failure that the person saw. Any after it still needs them. Retries go on."""
    channel = get_channel(actor, channel_id, lock=True)
    failed = channel.notifications.filter(status=NotificationStatus.FAILED, pk__lte=up_to)
    count = failed.update(status=NotificationStatus.DISMISSED, ended_at=timezone.now())
    if not (count or Channel.objects.filter(failing_for_long(), pk=channel.pk).exists()):
        raise _nothing_failed()
    if channel.failing_since:
        channel.dismissed_at = timezone.now()
        channel.save(update_fields=["dismissed_at"])
    audit.record(actor=actor, verb="dismissed", subject=channel, count=count)
    return channel


def _nothing_failed() -> WrongStatus:
    return WrongStatus(_("No failed notification is left on this channel, so nothing was changed."))


def _try_again_now(channel: Channel) -> None:
    now = timezone.now()
    channel.failures_in_a_row, channel.rests_until = 0, now
    channel.save(update_fields=["failures_in_a_row", "rests_until"])
    channel.notifications.filter(status=NotificationStatus.PENDING, due_at__gt=now).update(due_at=now)
    transaction.on_commit(wake_worker, robust=True)


def _known(events: Sequence[str]) -> list[str]:
    if not events:
        raise Invalid.field("events", _("Choose at least one event."))
    for event in events:
        if event not in EVENTS:
            message = _("There is no such event. Choose among: %(events)s.") % {"events": ", ".join(EVENTS)}
            raise Invalid.fields({"events": [message]}, suggestions=nearest(event, EVENTS))
    return [event for event in EVENTS if event in events]
