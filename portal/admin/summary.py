"""The lines at the top of "Needs you" that say what happened since this person was last here."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.template.response import TemplateResponse
from django.utils import timezone
from django.views.decorators.http import require_POST

from portal.actors import Actor
from portal.admin.actions import actor_of
from portal.selectors.digest import Period, digest_of
from portal.services.visits import AWAY, end_of_previous_visit, note_visit


def summary_for(actor: Actor) -> dict[str, Any]:
    since, now = end_of_previous_visit(actor.require_person()), timezone.now()
    digest = digest_of(Period(actor, since or now - timedelta(days=1), now))
    topics = [(topic.value, topic.label, lines) for topic, lines in digest.items()]
    return {"summary": {"since": since, "topics": topics, "away_seconds": int(AWAY.total_seconds())}}


@require_POST
def visit(request: HttpRequest) -> HttpResponseBase:
    """The page's script calls it while a person is there. Its own polling for new items is no visit."""
    actor = actor_of(request)
    note_visit(actor.require_person())
    return TemplateResponse(request, "portal/summary.html", summary_for(actor))
