"""A runner relays a program's "may I?", and a person keeps the standing permissions."""

from typing import Any

import django_filters
from django.db.models import QuerySet
from rest_framework import serializers

from portal.api.lists import Filters, ProjectFilter
from portal.api.serializers import Body, Input, Line, Output, Text, Wait
from portal.api.views import ApiView, operation
from portal.selectors.addresses import resolve_role
from runs.calls import Call
from runs.models import CallKind, Match, StandingPermission
from runs.models.runs import runs_topic
from runs.selectors.permissions import applying_to, standing_visible_to
from runs.services import permissions, standing


class PermissionQuestion(Input):
    call = Line(help_text="A random name for this one call. Asking again with it is the same request.")
    kind = serializers.ChoiceField(CallKind.values)
    command = Text(required=False, help_text="For a command: the exact shell text.")
    title = Text(required=False, help_text="For a tool: its name.")
    details = Text(required=False, help_text="For a tool: the whole diff or arguments.")
    folder = Text(required=False)
    wait = Wait()


class PermissionVerdictSerializer(Output):
    status = Text(help_text="`allowed`, `denied` or `pending`.")
    confirmation = Text(source="confirmation.ref", allow_null=True, help_text="Null if no person was asked.")
    feedback = Text(help_text="The person's words, or why the portal denied it.")


class StandingSerializer(Output):
    id = serializers.IntegerField()
    ref = Text()
    project = Text()
    role = Text(allow_null=True, help_text="Null if it is for every role of the project.")
    command = Text()
    match = serializers.ChoiceField(Match.values)
    created_by = Text()
    created_at = serializers.DateTimeField()
    last_used_at = serializers.DateTimeField(allow_null=True)
    removed_at = serializers.DateTimeField(allow_null=True)


class NewStanding(Input):
    command = Body()
    match = serializers.ChoiceField(Match.values, default="exact", help_text="With `prefix`, these are first words.")
    role = Text(required=False, help_text="Such as `shop/writer`. Give this or `project`.")
    project = Text(required=False)


class StandingFilters(Filters):
    project = ProjectFilter()
    role = django_filters.CharFilter(method="for_role", help_text="Its own, and its project's.")

    def for_role(self, rows: QuerySet[StandingPermission], name: str, address: str) -> QuerySet[StandingPermission]:
        return rows.filter(applying_to(resolve_role(self.actor, address, archived_too=True)))


class AskPermission(ApiView):
    @operation("ask_permission", who="role", takes=PermissionQuestion, gives=PermissionVerdictSerializer)
    def post(
        self,
        run_id: int,
        call: str,
        kind: str,
        wait: float,
        command: str = "",
        title: str = "",
        details: str = "",
        folder: str = "",
    ) -> permissions.Verdict:
        """Ask whether a run's program may make a call. With `wait`, answer as soon as it is not pending."""
        if self.wait_state.gone:  # Nobody would hear the answer, so it must spend no approval.
            return permissions.Verdict("pending")
        name, text = ("", command) if kind == CallKind.COMMAND else (title, details)
        asked = Call(kind=kind, title=name, text=text, folder=folder)
        verdict = permissions.ask_permission(actor=self.actor, run_id=run_id, key=call, call=asked)
        if verdict.status == "pending" and verdict.confirmation:
            self.wait_for(verdict.confirmation.topic, runs_topic(self.actor.require_role().pk), seconds=wait)
        return verdict

    def to_keep(self, answer: Any) -> None:
        """`call` already makes a retry safe, and a kept `pending` would hide the decision."""


class StandingList(ApiView):
    @operation("list_permissions", who="person", gives=StandingSerializer, filters=StandingFilters)
    def get(self) -> QuerySet[StandingPermission]:
        """The standing permissions that are in force in your projects."""
        return standing_visible_to(self.actor).filter(removed_at=None)

    @operation("add_permission", who="person", takes=NewStanding, gives=StandingSerializer, status=201)
    def post(self, command: str, match: str, role: str = "", project: str = "") -> StandingPermission:
        """Allow a command from now on, for a role or for a whole project."""
        return standing.add_standing(actor=self.actor, command=command, match=match, role=role, project=project)


class StandingDetail(ApiView):
    @operation("remove_permission", who="person", gives=StandingSerializer)
    def delete(self, permission_id: int) -> StandingPermission:
        """Take a standing permission back. The next such call asks a person again."""
        return standing.remove_standing(actor=self.actor, permission_id=permission_id)
