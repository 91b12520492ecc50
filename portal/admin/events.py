"""Activity: a period at a glance, the audit trail, and its export."""

import json
from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from portal import refs, verbs
from portal.actors import Actor
from portal.admin import registry
from portal.admin.actions import actor_of, page
from portal.admin.base import PortalAdmin
from portal.admin.lists import Filter, ListForm, project_filter, since_filter
from portal.admin.periods import PERIODS, Window, edges_of, zone_name, zone_of
from portal.admin.spreadsheets import csv_response
from portal.admin.titles import titles_of
from portal.models import ActorKind, Event
from portal.selectors import events as selectors

_NOUNS = {
    refs.Kind.LETTER: _("letter"),
    refs.Kind.TASK: _("task"),
    refs.Kind.CONFIRMATION: _("confirmation"),
    refs.Kind.MEMORY: _("memory"),
    refs.Kind.FILE: _("file"),
    refs.Kind.TOKEN: _("token"),
    refs.Kind.RUN: _("run"),
    refs.Kind.PERMISSION: _("standing permission"),
    refs.Kind.CHANNEL: _("channel"),
    refs.Kind.SCHEDULE: _("schedule"),
    refs.Kind.RESERVATION: _("reservation"),
}
# Any other detail is shown under its name in the API.
_DETAILS = {
    "to": pgettext_lazy("audit trail", "to"),
    "attempt": _("attempt"),
    "confirmation": _("confirmation"),
    "run": _("run"),
    "scope": _("scope"),
    "other": _("with"),
    "through": pgettext_lazy("audit trail", "through"),
    "other_records": _("other records changed"),
    "pause_reason": _("reason for the pause"),
}
_EXPORTED = ("pk", "created_at", "actor_kind", "actor", "token", "verb", "ref", "project__address", "detail")
_PROJECT = project_filter(*selectors.PROJECT_FIELDS)
_PERIOD = Filter("period", _("Any time"), PERIODS, lambda period: selectors.since(edges_of(period)[0]))


def _verb_choices(actor: Actor) -> list[tuple[str, str]]:
    return sorted(((verb, verbs.wording(verb)) for verb in verbs.WORDING), key=lambda choice: choice[1])


@admin.register(Event)
class EventAdmin(PortalAdmin):
    list_title = _("Activity")  # type: ignore[assignment]
    list_template = "portal/events.html"
    row_template = "portal/event_row.html"
    project_fields = selectors.PROJECT_FIELDS
    filters = [
        _PERIOD,
        since_filter(selectors.since),
        _PROJECT,
        Filter("actor_kind", _("By anyone"), ActorKind.choices),
        Filter("verb", _("Any action"), _verb_choices),
        Filter(
            "about",
            _("Any object"),
            [(kind.noun, noun) for kind, noun in _NOUNS.items()],
            lambda noun: selectors.unindexed(Q(ref__startswith=refs.Kind[noun.upper()].value)),
        ),
    ]
    search_fields = ["actor", "ref"]
    on_search_page = False

    def visible(self, actor: Actor) -> QuerySet[Event]:
        return selectors.events_visible_to(actor)

    def search(self, rows: QuerySet[Event], words: str) -> QuerySet[Event]:
        """A ref gives that object's history, and not that of every ref that begins like it."""
        kind, pk = refs.split(words)
        if kind and pk:
            return rows.filter(ref=kind.ref(pk))
        return rows.filter(Q(actor__icontains=words) | Q(ref__icontains=words)) if words else rows

    def prepare(self, actor: Actor, rows: list[Event]) -> None:
        titles = titles_of(actor, (event.ref for event in rows))
        for event in rows:
            kind, _pk = refs.split(event.ref)
            vars(event).update(
                what=verbs.wording(event.verb),
                title=titles.get(event.ref, ""),
                is_setback=event.verb in verbs.SETBACKS,
                noun=_NOUNS[kind] if kind else "",
                facts=[(_DETAILS.get(name), name, _in_words(name, value)) for name, value in event.detail.items()],
            )

    @page("")
    def activity(self, request: HttpRequest) -> HttpResponseBase:
        actor = actor_of(request)
        form = ListForm(request.GET, actor, [_PERIOD, _PROJECT])
        context: dict[str, Any] = {"title": self.list_title, "form": form, "periods": PERIODS}
        if form.is_valid():
            window = Window(actor, form.cleaned_data["period"] or "day", form.cleaned_data["project"])
            with timezone.override(zone_of(request)):
                panels = sorted(registry.panels, key=lambda panel: panel.order)
                context |= {"panels": [(one.template, one.load(window)) for one in panels], "zone": zone_name()}
            context["window"] = window
        return self.render(request, "portal/activity.html", **context)

    @page("trail/")
    def changelist(self, request: HttpRequest) -> HttpResponseBase:
        with timezone.override(zone_of(request)):
            return self.list_page(request)

    @page("trail/export/")
    def export(self, request: HttpRequest) -> HttpResponseBase:
        """All that the list's filters and search select, and not only one page of it."""
        actor, zone = actor_of(request), zone_of(request)
        form = ListForm(request.GET, actor, self.filters)
        with timezone.override(zone):
            if not form.is_valid():
                return self.list_page(request)
            events = self.search(form.narrow(self.rows_to_list(request)), form.cleaned_data["q"])
            period = form.cleaned_data["period"]
            batches = selectors.in_id_ranges(events, edges_of(period)[0] if period else None)
            names = [_("number"), f"{_('when')} ({zone_name()})", _("kind"), _("who"), _("token"), _("what")]
            header = [str(name) for name in [*names, _("object"), _("project"), _("detail")]]
            name = f"audit-trail-{timezone.localdate()}.csv"
        kinds = {kind: str(label) for kind, label in ActorKind.choices}
        wording = dict(_verb_choices(actor))

        def cells(batch: QuerySet[Event]) -> Iterator[list[object]]:
            for event in batch.values_list(*_EXPORTED, named=True):
                yield [
                    event.pk,
                    f"{event.created_at.astimezone(zone):%Y-%m-%d %H:%M:%S}",
                    kinds[event.actor_kind],
                    event.actor,
                    event.token and refs.Kind.TOKEN.ref(event.token),
                    wording.get(event.verb, event.verb),
                    event.ref,
                    event.project__address,
                    json.dumps(event.detail, ensure_ascii=False) if event.detail else "",
                ]

        return csv_response(name, header, map(cells, batches))


def _in_words(name: str, value: object) -> str:
    values = map(str, value if isinstance(value, list) else [value])
    return ", ".join(str(registry.detail_labels.get((name, one), one)) for one in values)
