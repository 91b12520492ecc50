import django_filters
from django.db.models import Q, QuerySet
from rest_framework import serializers

from portal import refs
from portal.api.lists import Filters
from portal.api.serializers import Output, Text
from portal.api.views import ApiView, operation
from portal.models import ActorKind, Event
from portal.selectors.addresses import resolve_project, resolve_role
from portal.selectors.events import events_visible_to


class EventSerializer(Output):
    id = serializers.IntegerField()
    actor = Text(help_text="A role's address, a person's username, or `system`.")
    actor_kind = serializers.ChoiceField(ActorKind.values)
    token = serializers.IntegerField(source="token_id", allow_null=True)
    verb = Text()
    ref = Text()
    project = Text(allow_null=True)
    detail = serializers.DictField()
    created_at = serializers.DateTimeField()


class EventFilters(Filters):
    ref = django_filters.CharFilter(method="about", help_text="A ref, or the address of a project or a role.")
    project = django_filters.CharFilter(method="in_project")

    def about(self, queryset: QuerySet[Event], name: str, value: str) -> QuerySet[Event]:
        kind, pk = refs.split(value)
        if kind and pk:
            return queryset.filter(ref=kind.ref(pk))
        resolve = resolve_role if "/" in value else resolve_project
        return queryset.filter(ref=resolve(self.actor, value, archived_too=True).ref)

    def in_project(self, queryset: QuerySet[Event], name: str, value: str) -> QuerySet[Event]:
        project = resolve_project(self.actor, value, archived_too=True)
        return queryset.filter(Q(project=project) | Q(actor_project=project))


class EventList(ApiView):
    @operation("list_events", who="person", gives=EventSerializer, filters=EventFilters)
    def get(self) -> QuerySet[Event]:
        """The audit trail of your projects."""
        return events_visible_to(self.actor)
