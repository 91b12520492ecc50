"""The items in "Needs you" for work that cannot start."""

from decimal import Decimal
from math import ceil
from operator import attrgetter
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from portal.admin import registry
from portal.admin.book.budgets import DailyLimits
from runs.admin.spending import figures
from runs.models import BudgetStop, Run
from runs.selectors import holdups
from runs.selectors.budgets import LIMITS, Spending, day_began, day_ends, spending_by


class RaiseForm(DailyLimits):
    project = forms.CharField(widget=forms.HiddenInput)
    role = forms.CharField(widget=forms.HiddenInput, required=False)

    def clean(self) -> dict[str, Any]:
        given = {name: to for name in LIMITS if (to := self.cleaned_data.pop(name, None)) is not None}
        if len(given) == 1:
            self.cleaned_data["limit"], self.cleaned_data["to"] = given.popitem()
        elif not self.errors:
            raise forms.ValidationError(_("Give one new limit."))
        return self.cleaned_data


def _offer_raises(stops: list[BudgetStop]) -> None:
    """Give each stop its `figure`, the `field` in which to raise it, and when it `lifts` by itself."""
    if not stops:
        return
    today = Run.objects.filter(project__in={stop.project_id for stop in stops}, started_at__gte=day_began())
    by_role, by_project = spending_by(today, "role"), spending_by(today, "project")
    for stop in stops:
        spent = (by_role if stop.role else by_project).get(stop.holder.pk, Spending())
        used = max(getattr(stop.holder, stop.limit) or 0, getattr(spent, LIMITS[stop.limit]) or 0)
        form = RaiseForm(auto_id=f"stop-{stop.pk}-%s", initial={stop.limit: Decimal(ceil(2 * used) or 1)})
        vars(stop).update(figure=figures(spent, stop.holder)[stop.limit], field=form[stop.limit], lifts=day_ends())


SOURCES = [
    registry.Source(
        name="paused-role",
        label=_("Paused by the portal"),
        headline=attrgetter("role.address"),
        project="role__project",
        waiting=holdups.paused_by_portal,
        template="runs/paused_card.html",
        since="since",
    ),
    registry.Source(
        name="budget",
        label=_("Budget"),
        headline=attrgetter("holder.address"),
        project="project",
        waiting=holdups.stops_holding_work,
        template="runs/budget_card.html",
        prepare=_offer_raises,
    ),
    registry.Source(
        name="no-runner",
        label=_("Runner gone"),
        headline=attrgetter("role.address"),
        project="role__project",
        waiting=holdups.left_with_work,
        template="runs/runner_card.html",
        since="seen_at",
    ),
]
