from collections.abc import Sequence
from typing import Unpack

import django_filters
from django.db.models import QuerySet
from rest_framework import serializers

from governance import policy
from governance.api.memory import Promotion, PromotionForm
from governance.api.shapes import (
    MemoryDetailSerializer,
    MemorySerializer,
    MemoryText,
    TakenAwaySerializer,
    signals_field,
)
from governance.models import STAGES, Memory
from governance.selectors.memory import candidates_visible_to, due, get_memory, with_its_past, with_provenance
from governance.services import evidence, retiring, review
from portal import limits
from portal.api.lists import Filters, FlagFilter, ProjectFilter, WordsFilter
from portal.api.serializers import Input, Ref
from portal.api.views import ApiView, operation
from portal.refs import Kind


class NewEvidence(Input):
    text = MemoryText()
    task = Ref(Kind.TASK, required=False)
    signals = signals_field(policy.CANDIDATE_SIGNALS)
    cites = serializers.ListField(
        child=Ref(Kind.CONFIRMATION),
        max_length=limits.CITATIONS,
        required=False,
        help_text="Approved confirmations. An agent needs one to assert `declared_lasting`.",
    )


class Postponement(Input):
    text = MemoryText(required=False, help_text="Your rewording so far. The admin starts the next review from it.")


class CandidateFilters(Filters):
    stage = django_filters.ChoiceFilter("status", choices=[(stage.value, stage.label) for stage in STAGES])
    due = FlagFilter(method="by_review_date", help_text="Whether its review date has come.")
    project = ProjectFilter()
    q = WordsFilter("text", "why_it_matters")

    def by_review_date(self, rows: QuerySet[Memory], name: str, value: bool) -> QuerySet[Memory]:
        return rows.filter(due() if value else ~due())


class CandidateList(ApiView):
    @operation("list_candidates", who="any", gives=MemorySerializer, filters=CandidateFilters)
    def get(self) -> QuerySet[Memory]:
        """Your project's candidates. None of them is in force."""
        return with_provenance(candidates_visible_to(self.actor))


class CandidateDetail(ApiView):
    @operation("get_candidate", who="any", gives=MemoryDetailSerializer)
    def get(self, memory_id: int) -> Memory:
        """One candidate, with its evidence."""
        return with_its_past(self.actor, get_memory(self.actor, memory_id, candidate=True))


class AddEvidence(ApiView):
    @operation("add_evidence", who="any", takes=NewEvidence, gives=MemorySerializer)
    def post(
        self, memory_id: int, text: str, task: int | None = None, signals: Sequence[str] = (), cites: Sequence[int] = ()
    ) -> Memory:
        """Say that it came up again, or why it matters."""
        return evidence.add_evidence(
            actor=self.actor, memory_id=memory_id, text=text, task=task, signals=signals, cites=cites
        )


class PromoteCandidate(ApiView):
    @operation("promote_candidate", who="person", takes=Promotion, gives=MemoryDetailSerializer)
    def post(self, memory_id: int, **form: Unpack[PromotionForm]) -> Memory:
        """Distil it into a lesson, or a fact into its own class. Answers with the new entry."""
        return with_its_past(self.actor, review.promote(actor=self.actor, memory_id=memory_id, candidate=True, **form))


class KeepCandidate(ApiView):
    @operation("keep_candidate", who="person", takes=Postponement, gives=MemorySerializer)
    def post(self, memory_id: int, text: str = "") -> Memory:
        """Review it again in 7 days."""
        return review.keep_collecting(actor=self.actor, memory_id=memory_id, text=text)


class DiscardCandidate(ApiView):
    @operation("discard_candidate", who="person", gives=TakenAwaySerializer)
    def post(self, memory_id: int) -> Memory:
        """End it. Its text does not come back by being repeated."""
        return review.discard(actor=self.actor, memory_id=memory_id)


class RestoreCandidate(ApiView):
    @operation("restore_candidate", who="person", gives=MemorySerializer)
    def post(self, memory_id: int) -> Memory:
        """Put a discarded candidate up for review again."""
        return retiring.restore(actor=self.actor, memory_id=memory_id, candidate=True)
