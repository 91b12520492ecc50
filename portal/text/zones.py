"""The names of time zones."""

from functools import cache
from zoneinfo import available_timezones

from django.utils.translation import gettext as _

from portal import limits
from portal.errors import Invalid
from portal.text.checks import nearest


@cache
def zone_names() -> dict[str, str]:
    """Each name by its lower case. `localtime` would mean another zone on another server."""
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime", "Factory"})}


def require_zone(written: str) -> str:
    """The zone's name as the time zone database spells it."""
    written = written.strip()[: limits.NAME_CHARS]
    if name := zone_names().get(written.lower()):
        return name
    cause = _("%(name)s is not a time zone. One looks like Europe/Berlin.") % {"name": f"“{written}”"}
    raise Invalid.fields({"timezone": [cause]}, suggestions=nearest(written, list(zone_names().values())))
