from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from portal import limits


class Dollars(forms.DecimalField):
    def prepare_value(self, value: Any) -> Any:
        """The column pads 5 to 5.0000."""
        return f"{value.normalize():f}" if isinstance(value, Decimal) else value


class DailyLimits(forms.Form):
    max_runs_per_day = forms.IntegerField(
        label=_("Most runs a day"),
        required=False,
        min_value=0,
        max_value=limits.COUNT,
        help_text=_("At a daily limit no run starts until midnight in UTC. Leave a limit empty for none."),
    )
    max_tokens_per_day = forms.IntegerField(
        label=_("Most tokens a day"),
        required=False,
        min_value=0,
        max_value=limits.ID,
        help_text=_("A run that has started may go past it."),
    )
    max_usd_per_day = Dollars(
        label=_("Most dollars a day"),
        required=False,
        min_value=0,
        max_value=limits.USD_PER_DAY,
        max_digits=12,
        decimal_places=4,
        help_text=_("Only costs that a program reports count. For one that reports none, limit tokens or runs."),
    )


class BudgetFields(DailyLimits):
    max_run_minutes = forms.IntegerField(
        label=_("Most minutes for one run"),
        required=False,
        min_value=1,
        max_value=limits.COUNT,
        help_text=_("The lower of the role’s and the project’s applies. Waiting for a person does not count."),
    )
