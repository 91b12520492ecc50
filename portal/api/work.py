"""One wait for any kind of work."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from portal import limits, refs
from portal.api.pauses import pause_fields
from portal.api.serializers import Input, Output, Text, TextOrNull, Wait
from portal.api.views import ApiView, operation
from portal.refs import Kind
from portal.selectors.work import work_for


@extend_schema_field({"type": "string"})
class KnownRefs(serializers.Field):
    """Refs of letters and tasks, with commas between them. A bare number is a task's."""

    def to_internal_value(self, data: str) -> frozenset[str]:
        known = set()
        for written in filter(str.strip, data.split(",")):
            kind, pk = refs.split(written)
            if pk is None or kind not in (None, Kind.LETTER, Kind.TASK):
                raise serializers.ValidationError("Give refs of letters and tasks, as in i:3,#7. In a URL, # is %23.")
            known.add((kind or Kind.TASK).ref(pk))
        if len(known) > limits.KNOWN_REFS:
            raise serializers.ValidationError(f"Give at most {limits.KNOWN_REFS:,} refs.")
        return frozenset(known)


class WorkRequest(Input):
    wait = Wait()
    known = KnownRefs(required=False, help_text="Refs that do not end the wait, as in `i:3,#7`. They are still listed.")


class WorkSerializer(Output):
    letters = serializers.ListField(child=Text(), help_text="The letters that you could claim, oldest first.")
    tasks = serializers.ListField(child=Text(), help_text="The tasks that you could claim, the next one first.")
    reviews = serializers.ListField(child=Text(), help_text="The tasks that wait for you to accept or return them.")
    paused = serializers.BooleanField(help_text="Your role or its project. The lists are then empty.")
    pause_reason = TextOrNull(help_text="The person's words.")
    detail = Text(required=False, help_text="Only under a pause: what is paused, and why.")


class MyWork(ApiView):
    @operation("my_work", who="role", takes=WorkRequest, gives=WorkSerializer)
    def get(self, wait: float, known: frozenset[str] = frozenset()) -> dict[str, Any]:
        """What you could do now. It claims nothing. A `wait` ends when there is work, or a pause begins or ends."""
        role = self.actor.require_role()
        pause, kinds = role.pause, work_for(role)
        lists = {work.name: [] if pause else work.listed(known) for work in kinds}
        if self.wait_state.began_with is None:
            self.wait_state.began_with = bool(pause)
        if self.wait_state.began_with == bool(pause) and all(known.issuperset(listed) for listed in lists.values()):
            self.wait_for(*(work.topic for work in kinds), seconds=wait)
        return lists | pause_fields(pause) | ({"detail": pause.detail} if pause else {})
