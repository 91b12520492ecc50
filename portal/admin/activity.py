"""The panels of Activity that come from the audit trail: time waited for a person, and setbacks."""

from datetime import timedelta
from statistics import median
from typing import Any

from django.db.models import Case, Count, OuterRef, Q, Subquery, When
from django.utils import timezone
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from portal import verbs
from portal.admin import charts, registry
from portal.admin.periods import Window
from portal.models import ActorKind, Event
from portal.selectors.events import PROJECT_FIELDS, all_setbacks, unindexed


def waited(window: Window) -> dict[str, Any]:
    """A wait counts in the hour or day in which a person ended it."""
    began = ended = Q()
    for wait in registry.waits:
        began |= Q(ref__startswith=wait.kind.value, verb__in=wait.begins)
        ended |= Q(ref__startswith=wait.kind.value, verb__in=wait.ends)
    earlier = Event.objects.filter(unindexed(began | ended), ref=OuterRef("ref"), pk__lt=OuterRef("pk"))
    since = earlier.order_by("-pk").values(since=Case(When(began, then="created_at")))[:1]
    decisions = window.rows(Event.objects.filter(unindexed(ended), actor_kind=ActorKind.PERSON), *PROJECT_FIELDS)
    # What was decided through a confirmation has been counted as that confirmation.
    decisions = decisions.exclude(detail__has_key="confirmation")

    steps: list[list[float]] = [[] for _label in window.labels]
    for end, start in decisions.annotate(since=Subquery(since)).values_list("created_at", "since"):
        if start:
            steps[window.step_of(end)].append(max((end - start).total_seconds(), 1))
    waits = [seconds for step in steps for seconds in step]
    return {
        "count": len(waits),
        "median": _duration(median(waits)) if waits else "",
        "longest": _duration(max(waits)) if waits else "",
        "chart": charts.bars(window, {_("Median wait"): [median(step or [0]) for step in steps]}, _duration),
    }


def setbacks(window: Window) -> dict[str, Any]:
    events = window.rows(all_setbacks(), *PROJECT_FIELDS)
    counts = events.values_list("verb").annotate(count=Count("pk")).order_by("-count", "verb")
    return {"setbacks": [(verb, verbs.wording(verb), charts.in_figures(count)) for verb, count in counts]}


def _duration(seconds: float) -> str:
    now = timezone.now()
    return timesince(now - timedelta(seconds=seconds), now) if seconds >= 60 else _("under a minute")
