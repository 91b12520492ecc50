"""The pages that belong to no one model: "Needs you" and Search, and the frame around every page."""

import re
from dataclasses import dataclass, replace
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.functional import SimpleLazyObject
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from portal import disk
from portal.admin import registry, searching, unsent
from portal.admin.actions import actor_of
from portal.admin.base import PortalAdmin
from portal.admin.forms import add_refusal
from portal.admin.lists import ListForm
from portal.admin.queue import Queue, badge, count_waiting
from portal.admin.summary import summary_for
from portal.errors import Refusal
from portal.monitoring.health import stopped_processes
from portal.selectors.book import is_left_out, roles_visible_to

SHOWN = 30
LINES_SHOWN = 100


def frame(request: HttpRequest) -> dict[str, Any]:
    actor = actor_of(request)
    links = [
        (link, reverse(link.url_name))
        for link in sorted(registry.sidebar, key=lambda link: link.order)
        if actor.require_person().is_superuser or not link.superusers_only
    ]
    here = [url for link, url in links if request.path.startswith(url)]
    here = here or [url for link, url in links if request.path.startswith(link.covers)]
    return {
        "waiting": SimpleLazyObject(lambda: count_waiting(actor)),  # "Needs you" brings its own count.
        "nav": [[pair for pair in links if (pair[0].order < 100) == daily] for daily in (True, False)],
        "nav_current": max(here, key=len, default=""),
        "unsent": unsent.take(request),
    }


@dataclass(frozen=True)
class Part:
    """The part of the queue that a page's address asks for."""

    project: str
    kind: str
    compact: bool
    start: int

    @classmethod
    def of(cls, request: HttpRequest) -> "Part":
        start = request.GET.get("start", "")
        return cls(
            project=request.GET.get("project", ""),
            kind=request.GET.get("kind", ""),
            compact=request.GET.get("view") == "compact",
            start=int(start) if re.fullmatch(r"[0-9]{1,6}", start) else 0,
        )

    @property
    def size(self) -> int:
        return LINES_SHOWN if self.compact else SHOWN

    @property
    def narrows(self) -> bool:
        return bool(self.project or self.kind or self.start)

    @property
    def url(self) -> str:
        query = {"project": self.project, "kind": self.kind, "view": self.compact and "compact", "start": self.start}
        return f"{reverse('admin:index')}?{urlencode({name: one for name, one in query.items() if one})}".rstrip("?")


def index(request: HttpRequest) -> HttpResponseBase:
    context = admin.site.each_context(request) | summary_for(actor_of(request)) | _queue(request, shown=[])
    return TemplateResponse(request, "portal/home.html", context | {"title": _("Needs you")})


def queue(request: HttpRequest) -> HttpResponseBase:
    """What an open home page fetches to stay fresh. It has the cards in `shown`, and may want one drawn `again`."""
    return TemplateResponse(request, "portal/queue.html", _queue(request, request.GET.get("shown", "").split(",")))


def search(request: HttpRequest) -> HttpResponseBase:
    actor = actor_of(request)
    form = ListForm(request.GET, actor, [])
    words = form.cleaned_data["q"] if form.is_valid() else ""
    if url := searching.page_named_by(words):
        return HttpResponseRedirect(url)
    found, nearest, most = [], [], searching.SHOWN_PER_KIND
    lists = _searchable(request) if words else []
    try:
        for pages in lists:
            matches, repeats = pages.get_search_results(request, pages.rows_to_list(request), words)
            rows = searching.first_found(pages, matches.distinct() if repeats else matches, most + 1)
            pages.prepare(actor, rows)
            searching.show_places(pages, rows[:most], words)
            more = pages.url("changelist") if len(rows) > most else ""
            found += [(pages.list_title, pages.row_template, rows[:most], more)] if rows else []
        for pages in [] if found else lists:
            if rows := searching.nearest(pages, actor, pages.rows_to_list(request), words):
                nearest.append((pages.list_title, pages.row_template, rows))
    except Refusal as refusal:
        add_refusal(form, refusal)
    context = {"title": _("Search"), "form": form, "words": words, "found": found, "nearest": nearest}
    return TemplateResponse(request, "portal/search.html", admin.site.each_context(request) | context)


def _searchable(request: HttpRequest) -> list[PortalAdmin]:
    ours = [pages for pages in admin.site._registry.values() if isinstance(pages, PortalAdmin)]
    lists = [pages for pages in ours if pages.row_template and pages.search_fields and pages.on_search_page]
    return [pages for pages in lists if pages.has_view_permission(request)]


def _queue(request: HttpRequest, shown: list[str]) -> dict[str, Any]:
    actor, part = actor_of(request), Part.of(request)
    waiting, end = Queue(actor), part.start + part.size
    page = waiting.first(end, project=part.project, kind=part.kind)[part.start :]
    # An urgent item is announced whatever the page is narrowed to.
    foremost = waiting.first(part.size) if part.narrows else page
    again = request.GET.get("again")
    cards = waiting.load(waiting.named(again) if again else [card for card in page if card.id not in shown])
    matching = waiting.count(project=part.project, kind=part.kind)
    kinds, projects = waiting.by_kind(project=part.project), waiting.by_project(kind=part.kind)
    sources, roles = waiting.sources.values(), roles_visible_to(actor)
    return {
        "part": part,
        "cards": cards,
        "urgent": [card for card in cards if card.urgent_because],
        "urgent_ids": [card.id for card in foremost if card.urgent_because],
        "endings": waiting.endings(shown),
        "waiting": badge(waiting.count()),
        "is_empty": not page,
        "kinds": [
            (one.name, one.label or one.name, kinds[one.name])
            for one in sources
            if one.name in kinds or one.name == part.kind
        ],
        "projects": [(one, projects[one]) for one in sorted({*projects, part.project} - {""}, key=str.casefold)],
        "in_all_kinds": kinds.total(),
        "in_all_projects": waiting.count(kind=part.kind),
        "other_view": replace(part, compact=not part.compact).url,
        "whole": Part("", "", part.compact, 0).url,
        "earlier": replace(part, start=max(min(part.start, matching) - part.size, 0)).url if part.start else "",
        "later": replace(part, start=end).url,
        "more": max(matching - end, 0),
        "stopped": stopped_processes(),
        "disk_full": disk.is_full(settings.PORTAL_HOME),
        "bulk": [one.bulk for one in sources if one.bulk and waiting.count(kind=one.name) > 1],
        "has_project": roles.exists(),
        "left_out": is_left_out(actor),
        "has_agent": roles.filter(last_seen_at__isnull=False).exists(),
    }
