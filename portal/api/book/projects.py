"""The address book."""

from decimal import Decimal
from typing import Unpack

from django.db.models import QuerySet
from rest_framework import serializers

from portal import limits
from portal.api.lists import Filters, FlagFilter, WordsFilter
from portal.api.serializers import Input, Line, Output, Text, TextOrNull
from portal.api.views import ApiView, operation
from portal.models import HumanContact, Project, Role, Topology
from portal.selectors.book import address_book, get_project, get_role
from portal.services import projects, roles


class BudgetSerializer(Output):
    max_runs_per_day = serializers.IntegerField(allow_null=True)
    max_tokens_per_day = serializers.IntegerField(allow_null=True)
    max_usd_per_day = serializers.FloatField(allow_null=True)
    max_run_minutes = serializers.IntegerField(allow_null=True)


class BudgetSettings(Input):
    max_runs_per_day = serializers.IntegerField(min_value=0, max_value=limits.COUNT, required=False, allow_null=True)
    max_tokens_per_day = serializers.IntegerField(min_value=0, max_value=limits.ID, required=False, allow_null=True)
    max_usd_per_day = serializers.DecimalField(
        12, 4, min_value=Decimal(0), max_value=Decimal(limits.USD_PER_DAY), required=False, allow_null=True
    )
    max_run_minutes = serializers.IntegerField(min_value=1, max_value=limits.COUNT, required=False, allow_null=True)


class RoleSerializer(BudgetSerializer):
    id = serializers.IntegerField()
    address = Text()
    name = Text()
    display_name = Text()
    description = Text()
    is_lead = serializers.BooleanField()
    paused = serializers.BooleanField(help_text="The role itself. Its project has a pause of its own.")
    pause_reason = TextOrNull(source="visible_pause_reason", help_text="Null for the roles of other projects.")
    archived = serializers.BooleanField()
    last_seen_at = serializers.DateTimeField(allow_null=True, help_text="To the minute.")


class ProjectSerializer(BudgetSerializer):
    id = serializers.IntegerField()
    address = Text()
    qualified = Text()
    description = Text()
    timezone = Text()
    topology = serializers.ChoiceField(Topology.values)
    human_contact = serializers.ChoiceField(HumanContact.values)
    max_hops = serializers.IntegerField()
    max_active_tasks = serializers.IntegerField(allow_null=True)
    required_report_fields = serializers.ListField(child=Text())
    retention_days = serializers.IntegerField(allow_null=True)
    paused = serializers.BooleanField()
    pause_reason = TextOrNull(source="visible_pause_reason", help_text="Null for the roles of other projects.")
    archived = serializers.BooleanField()
    owners = serializers.ListField(source="owners.all", child=Text())
    lead = Text(source="lead.name")
    roles = RoleSerializer(many=True, source="team")
    created_at = serializers.DateTimeField()


class ProjectSettings(BudgetSettings):
    qualified = Line(required=False, help_text="The repository's name. It is not an address.")
    description = Text(required=False)
    timezone = Text(required=False, help_text="Such as `Europe/Berlin`. Schedules and bare dates are read in it.")
    topology = serializers.ChoiceField(Topology.values, required=False)
    human_contact = serializers.ChoiceField(HumanContact.values, required=False)
    max_hops = serializers.IntegerField(min_value=0, max_value=limits.COUNT, required=False)
    max_active_tasks = serializers.IntegerField(min_value=0, max_value=limits.COUNT, required=False, allow_null=True)
    required_report_fields = serializers.ListField(child=Text(), max_length=limits.PAGE, required=False)
    retention_days = serializers.IntegerField(required=False, allow_null=True)
    paused = serializers.BooleanField(required=False)
    pause_reason = Text(required=False, help_text="Your words to the agents that are paused. Resuming clears them.")
    owners = serializers.ListField(child=Text(), max_length=limits.PAGE, required=False)
    lead = Text(required=False, help_text="The lead role's name. A new project's is `main` unless you name it.")


class ProjectForm(projects.Settings, total=False):
    owners: list[str]
    lead: str


class NewProject(ProjectSettings):
    address = Text(help_text="The name of the project's folder.")


class ProjectChanges(ProjectSettings):
    archived = serializers.BooleanField(required=False)


class RoleSettings(Input):
    display_name = Text(required=False)
    description = Text(required=False)


class NewRole(RoleSettings):
    name = Text()


class RoleChanges(RoleSettings, BudgetSettings):
    paused = serializers.BooleanField(required=False)
    pause_reason = Text(required=False, help_text="Your words to the agents that are paused. Resuming clears them.")
    archived = serializers.BooleanField(required=False)


class ProjectFilters(Filters):
    archived = FlagFilter()
    q = WordsFilter("address", "qualified", "description")


class ProjectList(ApiView):
    @operation("list_projects", who="any", gives=ProjectSerializer, filters=ProjectFilters)
    def get(self) -> QuerySet[Project]:
        """The address book: each project with its roles."""
        return address_book(self.actor)

    @operation("create_project", who="person", takes=NewProject, gives=ProjectSerializer, status=201)
    def post(self, address: str, **form: Unpack[ProjectForm]) -> Project:
        """Add a project and its lead role."""
        return projects.create_project(actor=self.actor, address=address, **form)


class ProjectDetail(ApiView):
    @operation("get_project", who="any", gives=ProjectSerializer)
    def get(self, address: str) -> Project:
        """One project with its roles."""
        return get_project(self.actor, address)

    @operation("update_project", who="person", takes=ProjectChanges, gives=ProjectSerializer)
    def patch(self, address: str, archived: bool | None = None, **form: Unpack[ProjectForm]) -> Project:
        """Change a project's settings, owners or lead; pause it; archive or restore it."""
        return projects.update_project(actor=self.actor, address=address, archived=archived, **form)


class RoleList(ApiView):
    @operation("create_role", who="person", takes=NewRole, gives=RoleSerializer, status=201)
    def post(self, address: str, name: str, display_name: str = "", description: str = "") -> Role:
        """Add a role to a project."""
        return roles.create_role(
            actor=self.actor, project=address, name=name, display_name=display_name, description=description
        )


class RoleDetail(ApiView):
    @operation("get_role", who="any", gives=RoleSerializer)
    def get(self, address: str, name: str) -> Role:
        """One role."""
        return get_role(get_project(self.actor, address), name)

    @operation("update_role", who="person", takes=RoleChanges, gives=RoleSerializer)
    def patch(self, address: str, name: str, **changes: Unpack[roles.Changes]) -> Role:
        """Describe a role; pause it; archive or restore it."""
        return roles.update_role(actor=self.actor, project=address, name=name, **changes)
