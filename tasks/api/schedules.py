from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from portal.api.lists import Filters, ProjectFilter
from portal.api.serializers import Input, Line, Output, Text, TextOrNull
from portal.api.views import ApiView, operation
from tasks.api.inputs import TaskToMake
from tasks.models import Schedule
from tasks.selectors.schedules import get_schedule, schedules_visible_to
from tasks.services import schedules

_CRON = "Five fields, read in the project's time zone: `0 9 * * MON-FRI`."


class ScheduledTask(TaskToMake):
    attachments = None  # type: ignore[assignment]  # A file that nothing carries is cleaned away.

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict):
            raise serializers.ValidationError("This must be an object with a task's fields, such as `title`.")
        return super().to_internal_value(data)


class ScheduledTaskChanges(ScheduledTask):
    title = Line(required=False)


class NewSchedule(Input):
    project = Text()
    cron = Line(help_text=_CRON)
    task = ScheduledTask()
    paused = serializers.BooleanField(required=False)


class ScheduleChanges(Input):
    cron = Line(required=False, help_text=_CRON)
    task = ScheduledTaskChanges(required=False, help_text="Only the fields to change.")
    paused = serializers.BooleanField(required=False)


class ScheduleSerializer(Output):
    id = serializers.IntegerField()
    ref = Text()
    project = Text(source="project.address")
    cron = Text()
    timezone = Text(source="project.timezone")
    in_words = Text()
    task = serializers.DictField(source="template")
    paused = serializers.BooleanField()
    next_at = serializers.DateTimeField(allow_null=True)
    next_times = serializers.ListField(child=serializers.DateTimeField(), help_text="The next three.")
    last_task = serializers.IntegerField(source="last_task_id", allow_null=True)
    problem = TextOrNull(help_text="Why its last time made no task.")
    person = Text(source="person.username", help_text="In whose name its tasks are made.")
    created_at = serializers.DateTimeField()


class ScheduleFilters(Filters):
    project = ProjectFilter()


class ScheduleList(ApiView):
    @operation("list_schedules", who="person", gives=ScheduleSerializer, filters=ScheduleFilters)
    def get(self) -> QuerySet[Schedule]:
        """The schedules of your projects."""
        return schedules_visible_to(self.actor)

    @operation("create_schedule", who="person", takes=NewSchedule, gives=ScheduleSerializer, status=201)
    def post(self, project: str, cron: str, task: dict[str, Any], paused: bool = False) -> Schedule:
        """Make a task again and again, in your name. While the last one is unfinished, no other is made."""
        return schedules.create_schedule(actor=self.actor, project=project, cron=cron, task=task, paused=paused)


class ScheduleDetail(ApiView):
    @operation("get_schedule", who="person", gives=ScheduleSerializer)
    def get(self, schedule_id: int) -> Schedule:
        """One schedule, with its next times."""
        return get_schedule(self.actor, schedule_id)

    @operation("update_schedule", who="person", takes=ScheduleChanges, gives=ScheduleSerializer)
    def patch(
        self, schedule_id: int, cron: str | None = None, task: dict[str, Any] | None = None, paused: bool | None = None
    ) -> Schedule:
        """Change, pause or resume a schedule. Once you change or resume it, its tasks are made in your name."""
        return schedules.update_schedule(actor=self.actor, schedule_id=schedule_id, cron=cron, task=task, paused=paused)

    @operation("remove_schedule", who="person", gives=ScheduleSerializer)
    def delete(self, schedule_id: int) -> Schedule:
        """Delete a schedule. The tasks that it made stay."""
        return schedules.remove_schedule(actor=self.actor, schedule_id=schedule_id)
