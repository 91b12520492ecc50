"""A change as the routes take and give it, and the list that a runner waits on."""

from typing import Any

from rest_framework import serializers

from portal import limits
from portal.api.serializers import Input, Output, Ref, Text, Wait
from portal.api.views import ApiView, operation
from portal.refs import Kind
from tasks.models.changes import Change
from tasks.models.tasks import landing_topic
from tasks.selectors import changes


def commit_id(**options: Any) -> serializers.RegexField:
    invalid: dict[str, Any] = {"invalid": "Give a commit's full id, as `git rev-parse` prints it."}
    return serializers.RegexField(r"^([0-9a-f]{40}|[0-9a-f]{64})$", error_messages=invalid, **options)


def _count() -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=limits.COUNT, required=False)


class NewChange(Input):
    branch = serializers.CharField(max_length=limits.LINE_CHARS)
    base = serializers.CharField(max_length=limits.LINE_CHARS, help_text="The name of the branch that it is for.")
    base_commit = commit_id(required=False, help_text="The merge base.")
    commit = commit_id()
    files = _count()
    insertions = _count()
    deletions = _count()
    diff = Ref(Kind.FILE, required=False, allow_null=True, help_text="An uploaded file. Null if nothing differs.")

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError("This must be an object.")
        given = super().to_internal_value(data)
        nothing_differs = "diff" in given and given["diff"] is None
        return Change(**({"files": 0} | given if nothing_differs else given))


class ReportedChangeSerializer(Output):
    branch = Text()
    base = Text()
    base_commit = Text(allow_null=True)
    commit = Text()
    files = serializers.IntegerField(allow_null=True)
    insertions = serializers.IntegerField(allow_null=True)
    deletions = serializers.IntegerField(allow_null=True)
    diff = Text(source="diff_ref", allow_null=True, help_text="A file's ref. It is also among the attachments.")
    diff_sha256 = Text(allow_null=True)


class DueChangeSerializer(Output):
    id = serializers.IntegerField(source="task_id")
    ref = Text(source="task.ref")
    title = Text(source="task.title")
    slug = Text(source="task.slug")
    attempt = serializers.IntegerField()
    change = ReportedChangeSerializer(allow_null=True)
    waiting = Text(source="task.landing_waits_for", help_text="Why its landing waits, or empty.")


class DueChangesSerializer(Output):
    to_report = DueChangeSerializer(many=True)
    to_land = DueChangeSerializer(many=True)
    ended = serializers.ListField(
        child=serializers.IntegerField(), help_text="Those of `watching` that have ended, or that you cannot see."
    )


class ChangesWait(Input):
    wait = Wait()
    watching = serializers.RegexField(
        rf"^[0-9]{{1,18}}(,[0-9]{{1,18}}){{0,{limits.WATCHED_TASKS - 1}}}$",
        required=False,
        error_messages={"invalid": f"Give up to {limits.WATCHED_TASKS} task numbers, as in 7,9."},
        help_text="The numbers of the tasks whose worktrees you have, as in `7,9`.",
    )


class MyChanges(ApiView):
    @operation("my_changes", who="role", takes=ChangesWait, gives=DueChangesSerializer)
    def get(self, wait: float, watching: str = "") -> dict[str, Any]:
        """For your runner, oldest first. A `wait` ends when there is a change to land that is not `waiting`.

        With `watching` it ends instead when one of those tasks has ended, or has a change to report.
        """
        role = self.actor.require_role()
        watched = {int(number) for number in watching.split(",") if number}
        to_report, to_land = list(changes.to_report(role)), list(changes.to_land(role))
        ended = changes.ended_among(self.actor, watched)
        due = [report for report in to_report if report.task_id in watched] if watched else to_land
        if not ended and all(report.task.landing_waits_for for report in due):
            self.wait_for(landing_topic(role.pk), seconds=wait)
        return {"to_report": to_report, "to_land": to_land, "ended": ended}
