from typing import Any

import django_filters
from django.db.models import QuerySet
from rest_framework import serializers

from messaging.models import Channel, ChannelKind, Notification, NotificationStatus
from messaging.selectors.channels import channels_visible_to, get_channel
from messaging.services import channels
from portal.api.lists import Filters, ProjectFilter
from portal.api.serializers import Input, Line, Output, Text, TextOrNull
from portal.api.views import ApiView, operation


class ChannelSerializer(Output):
    id = serializers.IntegerField()
    ref = Text()
    project = Text()
    name = Text()
    kind = serializers.ChoiceField(ChannelKind.values)
    destination = Text(source="masked_url", help_text="The URL without its secret parts.")
    events = serializers.ListField(child=Text())
    paused = serializers.BooleanField()
    created_at = serializers.DateTimeField()


class NewChannelSerializer(ChannelSerializer):
    secret = TextOrNull(help_text="Signs a webhook's requests. Shown this once: a retry gets null.")


class DeliverySerializer(Output):
    id = serializers.IntegerField()
    delivery_id = serializers.UUIDField(help_text="What a webhook gets as its `id`.")
    event = Text()
    about = Text()
    status = serializers.ChoiceField(NotificationStatus.values)
    attempt = serializers.IntegerField()
    error = TextOrNull()
    created_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)


class NewChannel(Input):
    project = Text()
    kind = serializers.ChoiceField(ChannelKind.values)
    url = Text()
    name = Line(required=False)
    events = serializers.ListField(child=Text(), required=False, help_text="By default, all of them.")


class ChannelChanges(Input):
    url = Text(required=False)
    name = Line(required=False)
    events = serializers.ListField(child=Text(), required=False)
    paused = serializers.BooleanField(required=False)


class ChannelFilters(Filters):
    project = ProjectFilter()


class DeliveryFilters(Filters):
    status = django_filters.ChoiceFilter(choices=NotificationStatus.choices)


class ChannelList(ApiView):
    @operation("list_channels", who="person", gives=ChannelSerializer, filters=ChannelFilters)
    def get(self) -> QuerySet[Channel]:
        """Where your projects' events are sent."""
        return channels_visible_to(self.actor)

    @operation("add_channel", who="person", takes=NewChannel, gives=NewChannelSerializer, status=201)
    def post(
        self,
        project: str,
        kind: str,
        url: str,
        destination: channels.Destination,
        name: str = "",
        events: list[str] | None = None,
    ) -> Channel:
        """Send a project's events to an Apprise URL or a webhook."""
        return channels.add_channel(
            actor=self.actor, project=project, destination=destination, name=name, events=events
        )

    def prepare(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return arguments | {"destination": channels.check_destination(kind=arguments["kind"], url=arguments["url"])}

    def to_keep(self, answer: Any) -> Any:
        return answer | {"secret": None}


class ChannelDetail(ApiView):
    @operation("get_channel", who="person", gives=ChannelSerializer)
    def get(self, channel_id: int) -> Channel:
        """One channel."""
        return get_channel(self.actor, channel_id)

    @operation("change_channel", who="person", takes=ChannelChanges, gives=ChannelSerializer)
    def patch(
        self,
        channel_id: int,
        url: str | None = None,
        name: str | None = None,
        events: list[str] | None = None,
        paused: bool | None = None,
    ) -> Channel:
        """Change a channel. What is waiting on it is tried again at once."""
        destination = None
        if url is not None:
            destination = channels.check_destination(kind=get_channel(self.actor, channel_id).kind, url=url)
        return channels.change_channel(
            actor=self.actor, channel_id=channel_id, name=name, destination=destination, events=events, paused=paused
        )

    @operation("remove_channel", who="person", gives=ChannelSerializer)
    def delete(self, channel_id: int) -> Channel:
        """Remove a channel, with all that is waiting on it."""
        return channels.remove_channel(actor=self.actor, channel_id=channel_id)


class ChannelDeliveries(ApiView):
    @operation("list_deliveries", who="person", gives=DeliverySerializer, filters=DeliveryFilters)
    def get(self, channel_id: int) -> QuerySet[Notification]:
        """What was sent on a channel in the last week, and what is waiting or has failed."""
        return get_channel(self.actor, channel_id).notifications.all()


class TestChannel(ApiView):
    @operation("test_channel", who="person", gives=DeliverySerializer)
    def post(self, channel_id: int) -> Notification:
        """Queue a test. Its outcome appears among the channel's deliveries."""
        return channels.send_test(actor=self.actor, channel_id=channel_id)


class RetryChannel(ApiView):
    @operation("retry_notifications", who="person", gives=ChannelSerializer)
    def post(self, channel_id: int) -> Channel:
        """Send the channel's failed notifications again."""
        return channels.retry_failed(actor=self.actor, channel_id=channel_id)


class DismissChannelFailures(ApiView):
    @operation("dismiss_notifications", who="person", gives=ChannelSerializer)
    def post(self, channel_id: int) -> Channel:
        """Give up on the channel's failed notifications."""
        return channels.dismiss_failed(actor=self.actor, channel_id=channel_id)
