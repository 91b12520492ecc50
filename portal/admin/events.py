from django.contrib import admin
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from portal import refs
from portal.actors import Actor
from portal.admin import registry
from portal.admin.base import PortalAdmin
from portal.admin.lists import Filter, project_filter
from portal.models import ActorKind, Event
from portal.selectors.events import events_visible_to


@admin.register(Event)
class EventAdmin(PortalAdmin):
    list_title = _("Activity")  # type: ignore[assignment]
    row_template = "portal/event_row.html"
    project_fields = ["project", "actor_project"]
    filters = [Filter("actor_kind", _("By anyone"), ActorKind.choices), project_filter(*project_fields)]
    search_fields = ["actor", "verb", "ref"]
    on_search_page = False

    def visible(self, actor: Actor) -> QuerySet[Event]:
        return events_visible_to(actor)

    def search(self, rows: QuerySet[Event], words: str) -> QuerySet[Event]:
        """A ref gives that object's history, and not that of every ref that begins like it."""
        kind, pk = refs.split(words)
        return rows.filter(ref=kind.ref(pk)) if kind and pk else super().search(rows, words)


registry.sidebar.append(
    registry.Link(title=_("Activity"), icon="history", url_name="admin:portal_event_changelist", order=90)
)
