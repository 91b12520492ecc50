"""Reading and stopping runs."""

import django_filters
from django.db.models import QuerySet
from rest_framework import serializers

from portal.api.lists import Filters, ProjectFilter, RefFilter
from portal.api.serializers import Input, Output, Text, TextOrNull, Wait
from portal.api.views import ApiView, operation
from portal.refs import Kind
from portal.selectors.addresses import resolve_role
from runs.models import Outcome, Run, RunStatus
from runs.models.runs import runs_topic
from runs.selectors.runs import get_run, runs_visible_to
from runs.services import stopping


class RunSerializer(Output):
    id = serializers.IntegerField()
    ref = Text()
    project = Text(source="role.project")
    role = Text()
    task = serializers.IntegerField(source="task_id", allow_null=True)
    letters = serializers.ListField(child=serializers.IntegerField(), help_text="Those that it was started with.")
    program = Text()
    status = serializers.ChoiceField(RunStatus.values)
    outcome = TextOrNull(help_text=f"Why it ended: {', '.join(Outcome.values)}.")
    resumes = serializers.IntegerField(source="resumes_id", allow_null=True, help_text="The run that it goes on from.")
    tokens = serializers.IntegerField(allow_null=True, help_text="Null if the program reported none.")
    usd = serializers.FloatField(allow_null=True, help_text="Null if the program reported no cost.")
    started_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True)
    lease_expires_at = serializers.DateTimeField(allow_null=True)


class RunFilters(Filters):
    project = ProjectFilter()
    role = django_filters.CharFilter(method="of_role")
    status = django_filters.ChoiceFilter(choices=RunStatus.choices)
    task = RefFilter(kind=Kind.TASK, field_name="task_id")

    def of_role(self, runs: QuerySet[Run], name: str, address: str) -> QuerySet[Run]:
        return runs.filter(role=resolve_role(self.actor, address, archived_too=True))


class RunWait(Input):
    wait = Wait()


class RunStop(Input):
    reason = Text(required=False, help_text="Your words. They become the reason for the role's pause.")


class RunList(ApiView):
    @operation("list_runs", who="any", gives=RunSerializer, filters=RunFilters)
    def get(self) -> QuerySet[Run]:
        """The runs of your projects."""
        return runs_visible_to(self.actor)


class RunDetail(ApiView):
    @operation("get_run", who="any", takes=RunWait, gives=RunSerializer)
    def get(self, run_id: int, wait: float) -> Run:
        """One run. With `wait`, answer as soon as it has ended."""
        run = get_run(self.actor, run_id)
        if run.is_live:
            self.wait_for(runs_topic(run.role_id), seconds=wait)
        return run


class StopRun(ApiView):
    @operation("stop_run", who="person", takes=RunStop, gives=RunSerializer)
    def post(self, run_id: int, reason: str = "") -> Run:
        """Stop a run, give its work back, and pause its role."""
        return stopping.stop_run(actor=self.actor, run_id=run_id, reason=reason)
