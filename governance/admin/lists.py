"""The review queue, past memory and skill contracts."""

from typing import Any

from django.contrib import admin
from django.db.models import Prefetch, Q, QuerySet, prefetch_related_objects
from django.http import HttpRequest, HttpResponseBase
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from governance.models import OPEN_STAGES, Candidate, Evidence, Memory, PastMemory, Skill, Status
from governance.selectors import memory as selectors
from governance.selectors.conflicts import load_rivals
from governance.selectors.skills import skills_visible_to
from governance.selectors.taken_away import load_taken_before
from portal.actors import Actor
from portal.admin.base import PortalAdmin
from portal.admin.lists import Filter, project_filter

_ENDED = [Status.RETIRED, Status.SUPERSEDED, Status.PROMOTED, Status.DISCARDED, Status.CLEARED]
_EVIDENCE_ON_A_CARD = 3


def _open_candidates(actor: Actor) -> QuerySet[Memory]:
    return selectors.with_provenance(selectors.candidates_visible_to(actor)).filter(status__in=OPEN_STAGES)


@admin.register(Candidate)
class CandidateAdmin(PortalAdmin):
    list_template = "governance/queue.html"
    row_template = "governance/row.html"
    filters = [
        Filter(
            "queue",
            _("Any stage"),
            [*((stage.value, stage.label) for stage in OPEN_STAGES), ("due", _("due for review"))],
            lambda chosen: selectors.due() if chosen == "due" else Q(status=chosen),
        ),
        project_filter("project"),
    ]
    search_fields = ["text", "why_it_matters"]

    def visible(self, actor: Actor) -> QuerySet[Memory]:
        return _open_candidates(actor)

    def prepare(self, actor: Actor, rows: list[Memory]) -> None:
        selectors.load_lookalikes(rows)

    def list_page(self, request: HttpRequest) -> HttpResponseBase:
        """Unfiltered, it begins with those that want a decision: the ready ones, then the longest overdue."""
        response = super().list_page(request)
        context = response.context_data if isinstance(response, TemplateResponse) else None
        if context and not request.GET and "cl" not in context:
            wanting = self.rows_to_list(request).filter(selectors.waiting() | selectors.due())
            first = list(wanting.order_by("-status", "next_review")[: self.list_per_page])
            selectors.load_lookalikes(first)
            context |= {"first": first, "rest": [row for row in context["rows"] if row not in first]}
        return response


@admin.register(PastMemory)
class PastMemoryAdmin(PortalAdmin):
    list_template = "governance/list.html"
    row_template = "governance/row.html"
    filters = [
        Filter("status", _("Any status"), [(status.value, status.label) for status in _ENDED]),
        project_filter("project"),
    ]
    search_fields = ["text", "key"]

    def visible(self, actor: Actor) -> QuerySet[Memory]:
        return selectors.with_provenance(selectors.memory_visible_to(actor)).filter(status__in=_ENDED)


@admin.register(Skill)
class SkillAdmin(PortalAdmin):
    list_template = "governance/list.html"
    row_template = "governance/skill_row.html"
    filters = [project_filter("project")]
    search_fields = ["name"]

    def visible(self, actor: Actor) -> QuerySet[Skill]:
        return skills_visible_to(actor)


def waiting(actor: Actor) -> QuerySet[Memory]:
    return _open_candidates(actor).filter(selectors.waiting(), project__archived=False)


def load_cards(candidates: list[Any]) -> None:
    latest = Evidence.objects.select_related("author__project", "person").order_by("-pk")[:_EVIDENCE_ON_A_CARD]
    prefetch_related_objects(candidates, Prefetch("evidence", latest, "latest_evidence"))
    load_rivals(candidates)
    load_taken_before(candidates)
    selectors.load_lookalikes(candidates)
