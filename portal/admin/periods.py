"""The periods that Activity offers, cut into the hours or days of the browser's time zone."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property
from typing import Any

from django.db.models import Case, Count, Q, QuerySet, When
from django.http import HttpRequest
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy as _

from portal.actors import Actor
from portal.selectors.book import responsible_for
from portal.selectors.events import unindexed

_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)
_STEPS = {"day": (24, _HOUR), "week": (7, _DAY), "month": (30, _DAY)}
PERIODS = [("day", _("Last 24 hours")), ("week", _("Last 7 days")), ("month", _("Last 30 days"))]


def zone_of(request: HttpRequest) -> tzinfo:
    """portal.js leaves the browser's minutes east of UTC in a cookie."""
    minutes = request.COOKIES.get("utc_offset", "")
    return timezone.get_fixed_timezone(int(minutes)) if re.fullmatch("-?[0-9]{1,3}", minutes) else UTC


def zone_name() -> str:
    offset = timezone.localtime().isoformat()[-6:]
    return "UTC" if offset == "+00:00" else f"UTC{offset}"


def edges_of(period: str) -> list[datetime]:
    """Where its hours or days begin, and where the last ends. That last one is the present hour or day."""
    count, step = _STEPS[period]
    latest = timezone.localtime().replace(minute=0, second=0, microsecond=0)
    latest = latest.replace(hour=0) if step == _DAY else latest
    return [latest + step * (number - count + 1) for number in range(count + 1)]


@dataclass(frozen=True)
class Window:
    """What one person is looking at: a period, in all their projects or in one."""

    actor: Actor
    period: str
    project: str

    @cached_property
    def edges(self) -> list[datetime]:
        return edges_of(self.period)

    @property
    def is_hourly(self) -> bool:
        return _STEPS[self.period][1] == _HOUR

    @cached_property
    def labels(self) -> list[str]:
        return [date_format(edge, "H:i" if self.is_hourly else "MONTH_DAY_FORMAT") for edge in self.edges[:-1]]

    def step_of(self, moment: datetime) -> int:
        return bisect_right(self.edges, moment) - 1

    def rows(self, rows: QuerySet, *project_fields: str, at: str = "created_at") -> QuerySet:
        """The period's rows in the person's projects. They are found by `at`, which needs an index."""
        theirs = responsible_for(self.actor, *project_fields)
        if self.project:
            theirs &= Q(*((field, self.project) for field in project_fields), _connector=Q.OR)
        return rows.filter(unindexed(theirs), **{f"{at}__gte": self.edges[0], f"{at}__lt": self.edges[-1]})

    def count(self, rows: QuerySet, by: str, values: list[Any], *, at: str = "created_at") -> list[list[int]]:
        """For each of these values of the field `by`, how many of the rows fall in each hour or day. One query."""
        step = Case(*(When(Q((f"{at}__lt", end)), then=number) for number, end in enumerate(self.edges[1:])))
        groups = rows.annotate(step=step).values_list("step", by).annotate(Count("pk"))
        found = {(number, value): count for number, value, count in groups}
        return [[found.get((number, value), 0) for number in range(len(self.labels))] for value in values]
