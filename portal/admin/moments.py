"""A field for a point in time. The server speaks UTC, and moments.js turns that into the browser's time and back."""

from datetime import UTC, date, datetime
from typing import Any

from django import forms
from django.utils.dateparse import parse_date
from django.utils.translation import gettext_lazy as _


class MomentInput(forms.DateTimeInput):
    input_type = "datetime-local"

    def format_value(self, value: Any) -> str | None:
        try:
            moment = MomentField().to_python(value)
        except forms.ValidationError:
            return None
        return moment.isoformat()[:16] if moment else None


class MomentField(forms.DateTimeField):
    """A date alone stays a date, for the service to place in a project's day."""

    def __init__(self, *, if_past: Any = "", **kwargs: Any) -> None:
        attrs = {"data-moment": _("In your time zone, %(zone)s."), "data-if-past": if_past, "max": "9999-12-30T23:59"}
        super().__init__(required=False, help_text=_("In UTC."), widget=MomentInput(attrs), **kwargs)

    def to_python(self, value: Any) -> Any:
        try:
            if isinstance(value, str) and (day := parse_date(value)):
                return day
            moment = super().to_python(value)
            return moment and moment.astimezone(UTC)
        except (ValueError, OverflowError):
            raise forms.ValidationError(self.error_messages["invalid"]) from None

    def has_changed(self, initial: Any, data: Any) -> bool:
        """The input shows no seconds, so their loss is no change."""
        try:
            return _to_the_minute(initial) != _to_the_minute(self.to_python(data))
        except forms.ValidationError:
            return True


def _to_the_minute(moment: date | None) -> date | None:
    return moment.replace(second=0, microsecond=0) if isinstance(moment, datetime) else moment
