"""The pages that belong to no one model: "Needs you" and Search, and the frame around every page."""

from collections import Counter
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from portal.actors import Actor
from portal.admin import registry, searching, unsent
from portal.admin.actions import actor_of
from portal.admin.base import PortalAdmin
from portal.admin.forms import add_refusal
from portal.admin.lists import ListForm
from portal.admin.queue import SHOWN, count_waiting, endings_of, first_cards
from portal.admin.summary import summary_for
from portal.errors import Refusal
from portal.monitoring.health import stopped_processes
from portal.selectors.book import is_left_out, roles_visible_to


def frame(request: HttpRequest) -> dict[str, Any]:
    actor = actor_of(request)
    links = [
        (link, reverse(link.url_name))
        for link in sorted(registry.sidebar, key=lambda link: link.order)
        if actor.require_person().is_superuser or not link.superusers_only
    ]
    return {
        "waiting": count_waiting(actor),
        "nav": [[pair for pair in links if (pair[0].order < 100) == daily] for daily in (True, False)],
        "nav_current": max((url for _link, url in links if request.path.startswith(url)), key=len, default=""),
        "unsent": unsent.take(request),
    }


def index(request: HttpRequest) -> HttpResponseBase:
    context = admin.site.each_context(request) | _queue(actor_of(request))
    return TemplateResponse(
        request, "portal/home.html", context | summary_for(actor_of(request)) | {"title": _("Needs you")}
    )


def queue(request: HttpRequest) -> HttpResponseBase:
    """What an open home page fetches to stay fresh. It names the cards that it has in `shown`."""
    actor = actor_of(request)
    context = _queue(actor) | {"waiting": count_waiting(actor)}
    endings = endings_of(actor, request.GET.get("shown", "").split(","))
    return TemplateResponse(request, "portal/queue.html", context | {"endings": endings})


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


def _queue(actor: Actor) -> dict[str, Any]:
    cards = first_cards(actor)
    kinds = Counter(card.source.name for card in cards)
    roles = roles_visible_to(actor)
    return {
        "cards": cards,
        "stopped": stopped_processes(),
        "bulk": [source.bulk for source in registry.needs_you if source.bulk and kinds[source.name] > 1],
        "more": len(cards) == SHOWN,
        "has_project": roles.exists(),
        "left_out": is_left_out(actor),
        "has_agent": roles.filter(last_seen_at__isnull=False).exists(),
    }
