"""`POST /tasks/plan`."""

from typing import Any

from django.db.models import prefetch_related_objects
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from portal import limits
from portal.api.errors import invalid_fields
from portal.api.serializers import Input, Output, Ref, Text
from portal.api.views import operation
from portal.errors import Invalid
from portal.refs import Kind
from tasks.api.inputs import TaskToMake
from tasks.api.outputs import TaskSerializer
from tasks.api.views import TaskView
from tasks.selectors.details import prefetches_for
from tasks.services import planning


@extend_schema_field({"oneOf": [{"type": "integer", "minimum": 1}, {"type": "string"}]})
class KeyOrRef(serializers.Field):
    def to_internal_value(self, data: Any) -> Any:
        if type(data) not in (str, int):
            raise serializers.ValidationError("Name a step's key, or a task such as #7.")
        return data


class Step(TaskToMake):
    key = Text(required=False, help_text="Its name within this plan. It is not stored.")
    depends_on = serializers.ListField(
        child=KeyOrRef(), max_length=limits.DEPENDENCIES, required=False, help_text="Keys of other steps, or tasks."
    )

    def validate_key(self, key: str) -> str:
        if len(key) > limits.SLUG_CHARS:
            raise serializers.ValidationError(f"A key has at most {limits.SLUG_CHARS} characters.")
        return key


class Steps(serializers.ListSerializer):
    """Stops at the first step that is wrong, and names it."""

    def to_internal_value(self, data: Any) -> list[dict[str, Any]]:
        if not isinstance(data, list):
            raise serializers.ValidationError("This must be a list of steps.")
        planning.require_plan_size(data)
        return [self._read(place, step) for place, step in enumerate(data)]

    def _read(self, place: int, step: Any) -> Any:
        with planning.naming_step(place, step):
            if not isinstance(step, dict):
                raise Invalid.field("tasks", 'A step is an object, such as {"title": "Fix login"}.')
            if "parent" in step:
                raise Invalid.field("parent", "The steps of a plan share one parent. Give it once, beside `tasks`.")
            try:
                return Step.shared().run_validation(step)
            except serializers.ValidationError as error:
                raise invalid_fields(serializers.as_serializer_error(error)) from None


class Plan(Input):
    parent_ = Ref(Kind.TASK, required=False, help_text="The task that these are steps of. You must hold or steer it.")
    tasks = Steps(child=Step(), help_text=f"Up to {limits.PLAN_STEPS}.")


class PlanSerializer(Output):
    results = TaskSerializer(many=True, help_text="In the order of `tasks`.")

    def prepare(self, objects: Any) -> None:
        TaskSerializer.shared().prepare([task for plan in objects for task in plan["results"]])


class MakePlan(TaskView):
    @operation("plan_task", who="any", takes=Plan, gives=PlanSerializer, status=201)
    def post(self, tasks: list[dict[str, Any]], parent: int | None = None) -> dict[str, Any]:
        """Make several tasks, all or none. A refusal names the `step`, counted from 1, and its `key`."""
        made = planning.create_plan(actor=self.actor, steps=tasks, parent=parent)
        prefetch_related_objects(made, *prefetches_for(self.actor))
        return {"results": made}
