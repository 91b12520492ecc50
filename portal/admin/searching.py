"""What every search box in the admin does besides finding rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from portal import refs
from portal.actors import Actor
from portal.admin import registry
from portal.db.search import terms_to_find
from portal.selectors.matches import near_terms, places_in
from portal.selectors.search import nearest_rows
from portal.text.words import bare

if TYPE_CHECKING:
    from portal.admin.base import PortalAdmin

SHOWN_PER_KIND = 8
# A row shows this much of its first field itself.
_TITLE_CHARS = 120
_PARTS = {
    "evidence": _("Evidence"),
    "file": pgettext_lazy("where a search matched", "File"),
    "note": pgettext_lazy("on a task", "Note"),
    "remark": pgettext_lazy("where a search matched", "Remark"),
    "report": pgettext_lazy("where a search matched", "Report"),
}


def page_named_by(words: str) -> str | None:
    return registry.ref_url(*refs.split(bare(words)))


def first_found(pages: "PortalAdmin", rows: QuerySet, most: int) -> list[Any]:
    """The newest, and the portal's own notices only after all the others."""
    newest = rows.order_by("-pk")
    if pages.notices is None:
        return list(newest[:most])
    written = list(newest.exclude(pages.notices)[:most])
    return [*written, *newest.filter(pages.notices)[: most - len(written)]]


def nearest(pages: "PortalAdmin", actor: Actor, rows: QuerySet, words: str) -> list[Any]:
    """For when nothing has all the words. They are ready to be shown."""
    if not (pages.row_template and pages.searches_by_words):
        return []
    ranked = nearest_rows(
        actor, pages.to_search(rows), words, pages.searched, notices=pages.notices, most=SHOWN_PER_KIND
    )
    found = [row for _rank, row in ranked]
    pages.prepare(actor, found)
    _show_places(pages, found, near_terms(words))
    return found


def show_places(pages: "PortalAdmin", rows: Sequence[Any], words: str) -> None:
    """Give each row what portal/matched.html shows."""
    if pages.searches_by_words:
        _show_places(pages, rows, terms_to_find(words))


def _show_places(pages: "PortalAdmin", rows: Sequence[Any], wanted: Sequence[str]) -> None:
    places = places_in(rows, wanted, *pages.searched, role=None)
    for row in rows:
        place = places.get(row.pk)
        if place and (place.name != pages.searched[0] or len(str(getattr(row, place.name))) > _TITLE_CHARS):
            vars(row).update(matched=place.excerpt, matched_part=_PARTS.get(place.name))
