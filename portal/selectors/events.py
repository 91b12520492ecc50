from django.db.models import QuerySet

from portal.actors import Actor
from portal.models import Event
from portal.selectors.book import responsible_for


def events_visible_to(actor: Actor) -> QuerySet[Event]:
    return Event.objects.filter(responsible_for(actor, "project", "actor_project")).select_related("project")
