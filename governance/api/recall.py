from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

from django.db.models import QuerySet
from rest_framework import serializers

from governance import policy
from governance.api.memory import MemoryFilters
from governance.api.shapes import Choice, MemorySerializer
from governance.models import Memory, MemoryClass, Scope
from governance.selectors import recall
from governance.selectors.memory import in_force_for
from portal import limits
from portal.api.serializers import Input, Line, Output, Ref, Text
from portal.api.views import ApiView, operation
from portal.errors import Invalid
from portal.refs import Kind
from portal.text.checks import require_text
from tasks.selectors.handover import get_whole_task

_LESSONS_AND_FACTS = [one for one in policy.LASTING if one not in policy.RULES]


class Question(Input):
    q = Text(required=False, help_text="A question or some words. Not all of them need occur.")
    for_task = Ref(Kind.TASK, required=False, help_text="In place of `q`: the lessons and facts that bear on a task.")
    limit = serializers.IntegerField(min_value=1, max_value=limits.PAGE, default=10)
    class_ = Choice(MemoryClass.values, required=False)
    scope = Choice(Scope.values, required=False)
    type = Choice(list(policy.ROUTES), required=False)
    key = Line(required=False)
    task = Ref(Kind.TASK, required=False, help_text="Only what was written during this task.")
    project = Line(required=False, help_text="What is in force for this whole project.")
    role = Line(required=False, help_text="What is in force for this role.")


class Recalled(Output):
    results = MemorySerializer(many=True, help_text="The best first.")

    def prepare(self, objects: Sequence[dict[str, list[Memory]]]) -> None:
        MemorySerializer.shared().prepare([memory for answer in objects for memory in answer["results"]])


Narrowing = TypedDict(
    "Narrowing",
    {"class": str, "scope": str, "type": str, "key": str, "task": int, "project": str, "role": str},
    total=False,
)


class Recall(ApiView):
    @operation("recall_by_relevance", who="any", takes=Question, gives=Recalled)
    def get(
        self, limit: int, q: str = "", for_task: int | None = None, **filters: Unpack[Narrowing]
    ) -> dict[str, list[Memory]]:
        """The memory in force that best answers a question. Entries with every word come first."""
        require_text("key", filters.get("key", ""), limit=limits.LINE_CHARS, blank=True)
        classes = [filters.pop("class")] if "class" in filters else []
        if for_task is None:
            require_text("q", q, limit=limits.QUESTION_CHARS)
            return {"results": recall.recall(self.actor, q, limit=limit, classes=classes, only=self._only(filters))}
        if q or filters:
            raise Invalid.field("for_task", "Give it with only `class` and `limit`. To ask in words, use `q` alone.")
        task = get_whole_task(self.actor, for_task)
        return {"results": recall.for_task(self.actor, task, limit=limit, classes=classes or _LESSONS_AND_FACTS)}

    def _only(self, filters: Any) -> QuerySet[Memory] | None:
        if not filters:
            return None
        rows = in_force_for(self.actor)
        known = MemoryFilters(queryset=rows, request=self.request).filters
        for name, value in filters.items():
            rows = known[name].filter(rows, value)
        return rows
