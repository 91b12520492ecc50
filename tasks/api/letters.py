from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from messaging.models import Letter
from portal.api.lists import Filters, RefFilter
from portal.api.serializers import Output, Text
from portal.api.views import ApiView, operation
from portal.refs import Kind
from tasks.selectors.letters import lifecycle_letters_known_to
from tasks.selectors.tasks import task_statuses


class EnvelopeSerializer(Output):
    id = serializers.IntegerField()
    ref = Text()
    to = Text(source="to_address")
    subject = Text()
    task = serializers.IntegerField(source="task_id")
    task_status = Text()
    created_at = serializers.DateTimeField()

    def prepare(self, objects: Sequence[Any]) -> None:
        statuses = task_statuses({letter.task_id for letter in objects})
        for letter in objects:
            letter.task_status = statuses[letter.task_id]


class TaskLetterFilters(Filters):
    task = RefFilter(kind=Kind.TASK, field_name="task_id")
    letter = RefFilter(kind=Kind.LETTER, field_name="pk")


class TaskLetterList(ApiView):
    @operation("list_task_letters", who="any", gives=EnvelopeSerializer, filters=TaskLetterFilters)
    def get(self) -> QuerySet[Letter]:
        """Whom the board has told of what, for the tasks that you see whole. A body is only for its recipient."""
        return lifecycle_letters_known_to(self.actor)
