"""Lists: filters, and pages by cursor, newest first."""

from datetime import UTC
from functools import cache
from typing import Any, cast

import django_filters
from django import forms
from django.db.models import QuerySet
from django.utils.encoding import escape_uri_path
from django_filters.fields import IsoDateTimeField
from drf_spectacular.utils import OpenApiParameter, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request

from portal import limits
from portal.actors import Actor
from portal.api.lengths import too_long
from portal.api.serializers import Output, refuse_unknown
from portal.errors import Invalid
from portal.refs import Kind
from portal.selectors.addresses import resolve_project
from portal.selectors.matches import found_in


class _WholeNumber(django_filters.Filter):
    field_class = forms.IntegerField


class _RefField(forms.CharField):
    def __init__(self, *, kind: Kind, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kind = kind

    def to_python(self, value: Any) -> Any:
        try:
            return self.kind.parse(value) if value else None
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


class RefFilter(django_filters.Filter):
    """Takes `kind=`."""

    field_class = _RefField


class _TimeField(IsoDateTimeField):
    default_error_messages = {"invalid": "Give a time in ISO 8601, such as 2030-01-31T09:00:00Z. In a URL, + is %2B."}

    def to_python(self, value: Any) -> Any:
        try:
            time = super().to_python(value)
            return time and time.astimezone(UTC)
        except OverflowError:
            raise forms.ValidationError(self.error_messages["invalid"]) from None


class TimeFilter(django_filters.IsoDateTimeFilter):
    field_class = _TimeField


class FlagFilter(django_filters.TypedChoiceFilter):
    """True or false. django-filter's own boolean ignores a value that it does not know."""

    def __init__(self, **kwargs: Any) -> None:
        spellings = {"true": True, "True": True, "1": True, "false": False, "False": False, "0": False}
        super().__init__(choices=[(word, word) for word in spellings], coerce=spellings.get, **kwargs)


class WordsFilter(django_filters.CharFilter):
    def __init__(self, *fields: str) -> None:
        super().__init__(max_length=limits.LINE_CHARS, help_text=f"Words in the {' or '.join(fields)}.")
        self.searched = fields

    def filter(self, qs: QuerySet, value: str) -> QuerySet:
        return found_in(qs, value, *self.searched, role=self.parent.actor.role)


class ProjectFilter(django_filters.CharFilter):
    def filter(self, qs: QuerySet, value: str) -> QuerySet:
        if not value:
            return qs
        return qs.filter(**{self.field_name: resolve_project(self.parent.actor, value, archived_too=True)})


class Filters(django_filters.FilterSet):
    """The base of every list's filters. One named `from_` is `from` in the URL."""

    limit = _WholeNumber(method="do_not_filter", min_value=1, max_value=limits.PAGE, help_text="How many to return.")
    cursor = _WholeNumber(field_name="pk", lookup_expr="lt", min_value=1, max_value=limits.ID, help_text="From `next`.")

    @classmethod
    def get_filters(cls) -> dict[str, django_filters.Filter]:
        return {name.removesuffix("_"): one for name, one in super().get_filters().items()}

    @property
    def actor(self) -> Actor:
        actor: Actor = self.request.auth
        return actor

    def do_not_filter(self, queryset: QuerySet, name: str, value: Any) -> QuerySet:
        """The `method` of a parameter that is validated here and applied elsewhere."""
        return queryset


def page(request: Request, queryset: QuerySet, filters: type[Filters], shape: Output) -> dict[str, Any]:
    refuse_unknown(request.query_params, filters.base_filters)
    for name, values in request.query_params.lists():
        if len(values) > 1:
            raise Invalid.field(name, "Give this filter once.")
        if len(values[0]) > limits.LINE_CHARS:
            raise Invalid.field(name, too_long(values[0]))
    chosen = filters(request.query_params, queryset, request=request)
    if not chosen.is_valid():
        raise Invalid.fields({name: [*errors, *_choices(chosen, name)] for name, errors in chosen.errors.items()})
    limit = chosen.form.cleaned_data["limit"] or limits.DEFAULT_PAGE
    rows = list(chosen.qs.order_by("-pk")[: limit + 1])
    more = url_after(request, rows[limit - 1].pk) if len(rows) > limit else None
    shape.prepare_for(cast(Actor, request.auth), rows[:limit])
    return {"results": shape.many_of(rows[:limit]), "next": more}


def _choices(chosen: Filters, name: str) -> list[str]:
    values = [str(value) for value, _label in chosen.filters[name].extra.get("choices", ())]
    return [f"Use one of: {', '.join(values)}."] if values else []


def url_after(request: Request, cursor: int | str) -> str:
    query = request.query_params.copy()
    query["cursor"] = str(cursor)
    # Not get_host(): an agent may reach the API by a name that is not in ALLOWED_HOSTS.
    host = request.META.get("HTTP_HOST") or f"{request.META['SERVER_NAME']}:{request.META['SERVER_PORT']}"
    return f"{request.scheme}://{host}{escape_uri_path(request.path)}?{query.urlencode()}"


@cache
def page_schema(shape: type[Output]) -> serializers.Serializer:
    fields: dict[str, serializers.Field] = {"results": shape(many=True), "next": serializers.CharField(allow_null=True)}
    return inline_serializer(f"{shape.__name__.removesuffix('Serializer')}Page", fields)


def filter_parameters(filters: type[Filters]) -> list[OpenApiParameter]:
    return [
        OpenApiParameter(
            name,
            int if isinstance(one, _WholeNumber) else str,
            description=one.extra.get("help_text", ""),
            enum=[value for value, _label in one.extra.get("choices", ())] or None,
        )
        for name, one in filters.base_filters.items()
    ]
