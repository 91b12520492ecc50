"""Reading the audit trail."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import BooleanField, Case, F, Max, Min, Q, QuerySet, When
from django.db.models.expressions import RawSQL
from django.db.models.lookups import Exact

from portal.actors import Actor
from portal.models import Event
from portal.selectors.book import responsible_for
from portal.verbs import SETBACKS

PROJECT_FIELDS = ("project", "actor_project")
IDS_PER_BATCH = 5000


def events_visible_to(actor: Actor) -> QuerySet[Event]:
    return Event.objects.filter(responsible_for(actor, *PROJECT_FIELDS)).select_related("project")


def all_setbacks() -> QuerySet[Event]:
    """The verbs are spelt out, since SQLite does not match parameters against the condition of their index."""
    listed = ", ".join(f"'{verb}'" for verb in SETBACKS)
    return Event.objects.filter(RawSQL(f"verb IN ({listed})", [], output_field=BooleanField()))


def unindexed(condition: Q) -> Q:
    """The same condition, in a form that no index serves, so that the database takes the index of another one."""
    return Q(Exact(Case(When(condition, then=1), default=0), 1))


def first_id_since(start: datetime) -> int | None:
    # Asked for the least plain id, a database would walk the ids from the oldest until it met the period.
    first: int | None = Event.objects.filter(created_at__gte=start).aggregate(first=Min(F("pk") + 0))["first"]
    return first


def since(start: datetime) -> Q:
    """A range of ids, so that a list ordered by id ends with the period even if it has found little."""
    first = first_id_since(start)
    return Q(pk__lt=0) if first is None else Q(pk__gte=first) & unindexed(Q(created_at__gte=start))


def in_id_ranges(events: QuerySet, start: datetime | None) -> Iterator[QuerySet]:
    """Newest first, in batches that are each a short query. No cursor stays open while a slow reader catches up."""
    first = first_id_since(start) if start else Event.objects.aggregate(first=Min("pk"))["first"]
    last = Event.objects.aggregate(last=Max("pk"))["last"]
    tops = range(last, first - 1, -IDS_PER_BATCH) if first and last else ()
    return (events.filter(pk__lte=top, pk__gt=top - IDS_PER_BATCH).order_by("-pk") for top in tops)
