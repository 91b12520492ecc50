"""Cron lines: whether one is sound, when it fires, and how it reads."""

import re
from datetime import UTC, datetime, tzinfo
from itertools import islice

from cronsim import CronSim, CronSimError
from django.utils import timezone
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from portal.errors import Invalid
from portal.text.checks import require_line

_BAD_FIELD = [
    gettext_lazy("“%(value)s” is not a minute. Use 0 to 59."),
    gettext_lazy("“%(value)s” is not an hour. Use 0 to 23."),
    gettext_lazy("“%(value)s” is not a day of the month. Use 1 to 31."),
    gettext_lazy("“%(value)s” is not a month. Use 1 to 12, or JAN to DEC."),
    gettext_lazy("“%(value)s” is not a day of the week. Use 0 to 7, or MON to SUN."),
]


def require_cron(written: str) -> str:
    """The line with single spaces."""
    fields = written.split(maxsplit=100)
    line = " ".join(fields)
    require_line("cron", line, blank=True)
    if len(fields) != len(_BAD_FIELD):
        cause = _(
            "A cron line has five fields: minute, hour, day of the month, month and day of the week, "
            "as in “0 9 * * MON-FRI”. This one has %(count)s."
        )
        raise Invalid.field("cron", cause % {"count": len(fields)})
    for place, value in enumerate(fields):
        if not _fires(" ".join(value if other == place else "*" for other in range(len(fields)))):
            raise Invalid.field("cron", _BAD_FIELD[place] % {"value": value})
    if not _fires(line):
        raise Invalid.field("cron", _("This never fires: those months have no such day."))
    return line


def times_after(line: str, zone: tzinfo, moment: datetime, count: int) -> list[datetime]:
    """In UTC. A fixed time that the clocks skip comes when they jump, and one that they repeat comes the first time."""
    times: list[datetime] = []
    # cronsim may repeat a time at a jump, and from inside a repeated hour it offers times of the first pass.
    for local in CronSim(line, moment.astimezone(zone)):
        if local.astimezone(UTC) > (times[-1] if times else moment):
            times.append(local.astimezone(UTC))
        if len(times) == count:
            break
    return times


def in_words(line: str) -> str:
    """The usual lines are translated. cronsim words the others, in English."""
    cron, (_minute, hour, day, month, weekday) = CronSim(line, timezone.now()), line.split()
    if month == day == weekday == hour == "*" and len(cron.minutes) == 1:
        return _("Every hour, at minute %(minute)s") % {"minute": min(cron.minutes)}
    if month == "*" and len(cron.minutes) * len(cron.hours) <= 4:
        times = ", ".join(f"{h:02}:{m:02}" for h in sorted(cron.hours) for m in sorted(cron.minutes))
        if day == weekday == "*":
            return _("At %(times)s every day") % {"times": times}
        if day == "*" and not re.search("[L#]", weekday.upper()):
            days = sorted({(one - 1) % 7 for one in cron.weekdays if isinstance(one, int)})
            if days == [0, 1, 2, 3, 4]:
                return _("At %(times)s on Monday through Friday") % {"times": times}
            return _("At %(times)s on %(days)s") % {"times": times, "days": ", ".join(str(WEEKDAYS[d]) for d in days)}
        if weekday == "*" and day.isdigit():
            return _("At %(times)s on day %(day)s of every month") % {"times": times, "day": int(day)}
    return cron.explain()


def _fires(line: str) -> bool:
    try:
        return bool(list(islice(CronSim(line, timezone.now()), 1)))
    except CronSimError:
        return False
