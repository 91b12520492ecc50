"""A task's times. Each may be given as a date alone, which is a day in the project's time zone."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django.utils.translation import gettext as _

from portal.errors import Invalid
from portal.models import Project

# How far from the start of its day each field lies: in days on the calendar, and then in real time.
_FROM_MIDNIGHT = {"not_before": (0, timedelta()), "deadline": (1, timedelta(seconds=-1))}
TIME_FIELDS = tuple(_FROM_MIDNIGHT)


def moment_of(name: str, given: date | None, project: Project) -> datetime | None:
    if given is None or isinstance(given, datetime):
        return given
    days, rest = _FROM_MIDNIGHT[name]
    try:
        return datetime.combine(given + timedelta(days), time(), project.zone).astimezone(UTC) + rest
    except OverflowError:
        raise Invalid.field(name, _("That date is out of range.")) from None


def moments_in(fields: Mapping[str, Any], project: Project) -> dict[str, datetime | None]:
    return {name: moment_of(name, fields[name], project) for name in TIME_FIELDS if name in fields}
