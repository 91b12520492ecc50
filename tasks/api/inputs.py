"""What the task routes take. An input that only one action takes is beside its view, in `actions.py`."""

from contextlib import suppress
from typing import Any

from django.utils.dateparse import parse_date
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from messaging.api.attachments import attachments_field
from messaging.api.citations import cites_field
from portal import limits
from portal.api.serializers import Body, Input, Line, Ref, Text, Wait, attempt, lease_seconds
from portal.refs import Kind
from tasks.models import ReportKind, Review
from tasks.models.history import REPORT_FIELDS
from tasks.models.tasks import LAST_PRIORITY


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]})
class TextOrList(serializers.Field):
    def to_internal_value(self, data: Any) -> str | list[str]:
        items = data if isinstance(data, list) else [data]
        if len(items) > limits.REPORT_ITEMS or not all(isinstance(item, str) for item in items):
            raise serializers.ValidationError(f"This must be a string, or a list of up to {limits.REPORT_ITEMS}.")
        return items if isinstance(data, list) else items[0]

    def to_representation(self, value: Any) -> Any:
        return value


class TimeOrDate(serializers.DateTimeField):
    """A date stays a date, since only the service knows the project whose day it is.

    The schema says `date-time` alone, so that generated clients keep their type.
    """

    def to_internal_value(self, value: Any) -> Any:
        if isinstance(value, str):
            with suppress(ValueError):
                if day := parse_date(value.strip()):
                    return day
        return super().to_internal_value(value)


def revision() -> serializers.IntegerField:
    help_text = "The `revision` that you read. If the task has been reworded since, nothing is changed."
    return serializers.IntegerField(min_value=1, max_value=limits.COUNT, required=False, help_text=help_text)


def finish_notices() -> serializers.BooleanField:
    return serializers.BooleanField(required=False, help_text="Also finish the portal's letters that announced it.")


def paths_field(*, required: bool = False) -> serializers.ListField:
    help_text = "Files and folders to reserve, from the repository's root and with no wildcards."
    return serializers.ListField(child=Text(), max_length=limits.PATHS, required=required, help_text=help_text)


class TaskFields(Input):
    title = Line(required=False)
    description = Body(required=False, help_text="Markdown.")
    assignee = Text(required=False, allow_null=True, help_text="With none, any role of the project may claim it.")
    slug = Text(required=False, help_text="Made from the title if absent.")
    priority = serializers.IntegerField(min_value=0, max_value=LAST_PRIORITY, required=False, help_text="0 is first.")
    depends_on = serializers.ListField(child=Ref(Kind.TASK), max_length=limits.DEPENDENCIES, required=False)
    deadline = TimeOrDate(
        required=False, allow_null=True, help_text="A date alone is the end of that day in the project's time zone."
    )
    not_before = TimeOrDate(
        required=False, allow_null=True, help_text="It is not ready until then. A date alone is the start of that day."
    )
    done_when = Body(required=False, help_text="The acceptance criteria.")
    notify = serializers.ListField(child=Text(), max_length=limits.NOTIFIED, required=False)
    review = serializers.ChoiceField(Review.values, required=False)
    reviewer = Text(required=False, allow_null=True, help_text="The role that gives a `peer` review.")
    escalation = serializers.BooleanField(
        required=False, help_text="It widens the scope or changes the design, so a person must approve it first."
    )
    attachments = attachments_field()
    cites = cites_field()
    paths = paths_field()


class TaskToMake(TaskFields):
    title = Line()
    project = Text(required=False, help_text="The assignee's by default, else the parent's or your own.")


class NewTask(TaskToMake):
    parent_ = Ref(Kind.TASK, required=False, help_text="The task that this is a step of. You must hold or steer it.")


class TaskChanges(TaskFields):
    revision = revision()


class TaskClaim(Input):
    finish_notices = finish_notices()
    lease_seconds = lease_seconds()


class NextTaskClaim(TaskClaim):
    wait = Wait()


class AsTaskHolder(Input):
    attempt = attempt()


class NewReport(AsTaskHolder):
    """Its service names every missing field at once, those that the project requires included."""

    kind: ReportKind
    attachments = attachments_field()

    def get_fields(self) -> dict[str, serializers.Field]:
        first, *others = REPORT_FIELDS[self.kind]
        own = {first: Body(), **{name: TextOrList(required=False) for name in others}}
        return own | super().get_fields()

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        first = next(iter(REPORT_FIELDS[self.kind]))
        given = super().to_internal_value({**data, first: "" if data.get(first) is None else data[first]})
        content = {name: given.pop(name) for name in REPORT_FIELDS[self.kind] if name in given}
        return {**given, "content": content}
