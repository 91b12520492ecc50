"""The search box and drop-downs above a list or a board, and the id from which a page of rows starts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import QueryDict
from django.utils.timesince import timesince
from django.utils.translation import gettext_lazy as _

from portal import limits
from portal.actors import Actor
from portal.selectors.book import projects_visible_to

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

PAGE = 50


@dataclass(frozen=True)
class Filter:
    """A drop-down above a list: `Filter("status", _("Any status"), Status.choices)`.

    `choices` may be a function of the actor. `narrow` turns the choice into a condition; without it, `name` is a field.
    """

    name: str
    any_label: "StrOrPromise"
    choices: Iterable[tuple[Any, Any]] | Callable[[Actor], Iterable[tuple[Any, Any]]]
    narrow: Callable[[str], Q] | None = None


def project_filter(*fields: str) -> Filter:
    """Offers the person's own projects, and keeps the rows where any of the fields names the chosen one."""
    return Filter(
        "project",
        _("All projects"),
        lambda actor: projects_visible_to(actor).order_by("key").values_list("pk", "address"),
        lambda pk: Q(*((field, pk) for field in fields), _connector=Q.OR),
    )


@dataclass(frozen=True)
class Since(Filter):
    """Only a link sets it, to a moment. The page then shows it as a drop-down, with which to lift it."""


def since_filter(narrow: Callable[[datetime], Q]) -> Filter:
    return Since("since", _("Any time"), [], lambda moment: narrow(forms.DateTimeField().clean(moment)))


def _as_choice(moment: str) -> list[tuple[str, str]]:
    try:
        start = forms.DateTimeField().clean(moment).astimezone(UTC)
    except (forms.ValidationError, OverflowError):
        return []
    return [(moment, _("The last %(time)s") % {"time": timesince(start)})]


class ListForm(forms.Form):
    q = forms.CharField(label=_("Search"), required=False, max_length=limits.LINE_CHARS)
    before = forms.IntegerField(required=False, min_value=1, max_value=limits.ID)

    def __init__(self, data: QueryDict, actor: Actor, filters: Sequence[Filter]) -> None:
        super().__init__(data)
        self.filters = [one for one in filters if not isinstance(one, Since) or data.get(one.name)]
        for one in self.filters:
            choices = one.choices(actor) if callable(one.choices) else one.choices
            choices = _as_choice(str(data[one.name])) if isinstance(one, Since) else choices
            self.fields[one.name] = forms.ChoiceField(
                choices=[("", one.any_label), *choices],
                required=False,
                widget=forms.Select({"aria-label": one.any_label, "data-submits": True}),
            )

    @property
    def menus(self) -> list[forms.BoundField]:
        return [self[one.name] for one in self.filters]

    def filtered(self, rows: QuerySet) -> QuerySet:
        for one in self.filters:
            if chosen := self.cleaned_data[one.name]:
                rows = rows.filter(one.narrow(chosen) if one.narrow else Q((one.name, chosen)))
        return rows

    def narrow(self, rows: QuerySet) -> QuerySet:
        rows = self.filtered(rows)
        return rows.filter(pk__lt=self.cleaned_data["before"]) if self.cleaned_data["before"] else rows
