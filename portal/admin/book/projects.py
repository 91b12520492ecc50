from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from portal import limits
from portal.actors import Actor
from portal.admin import registry
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.base import PortalAdmin
from portal.admin.book.budgets import BudgetFields
from portal.admin.book.roles import NewRoleForm, load_workload
from portal.admin.forms import EditForm, Text
from portal.admin.lists import Filter
from portal.admin.pausing import PauseForm
from portal.models import HumanContact, Project, Role, Topology
from portal.selectors.book import address_book, projects_visible_to
from portal.services import projects, roles
from portal.text.zones import zone_names


def _staff() -> list[tuple[str, str]]:
    return list(User.objects.filter(is_staff=True).order_by("username").values_list("username", "username"))


def _zones() -> list[tuple[str, str]]:
    return [(name, name) for name in zone_names().values()]


def _in_state(state: str) -> Q:
    if state == "paused":
        return Q(paused=True) | Q(pk__in=Role.objects.filter(paused=True, archived=False).values("project"))
    return Q(archived=True) if state == "archived" else Q(archived=False, paused=False)


class Described(forms.Form):
    description = Text(
        label=_("Description"), required=False, help_text=_("Agents read this to choose whom to write to.")
    )


class NewProjectForm(Described):
    address = forms.CharField(
        label=_("Address"), help_text=_("The name of the project’s folder, such as “shop”. It never changes.")
    )
    lead = forms.CharField(
        label=_("Lead role"),
        initial="main",
        help_text=_("The role that takes the project’s letters and speaks to you."),
    )
    field_order = ["address", "lead"]


class ProjectFields(Described):
    qualified = forms.CharField(
        label=_("Repository"), required=False, help_text=_("Such as “acme/shop”. It is not an address.")
    )
    owners = forms.MultipleChoiceField(
        label=_("Owners"),
        choices=_staff,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("They see the project and decide for it. So does every superuser."),
    )
    timezone = forms.ChoiceField(
        label=_("Time zone"),
        choices=_zones,
        required=False,
        help_text=_("Schedules run in it, and a deadline that is only a date ends with that day there."),
    )
    topology = forms.ChoiceField(label=_("Topology"), choices=Topology.choices)
    human_contact = forms.ChoiceField(label=_("Who may approach a person"), choices=HumanContact.choices)
    max_hops = forms.IntegerField(
        label=_("Most hops between agents"),
        min_value=0,
        max_value=limits.COUNT,
        help_text=_("A longer run of agents answering each other is held for you. 0 turns this off."),
    )
    max_active_tasks = forms.IntegerField(
        label=_("Most tasks held at once"),
        required=False,
        min_value=1,
        max_value=limits.COUNT,
        help_text=_("Leave it empty for no limit."),
    )
    required_report_fields = forms.MultipleChoiceField(
        label=_("Required in reports"),
        choices=registry.report_fields.items,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("A report that lacks one of these is refused. A summary or a blocker is always required."),
    )
    retention_days = forms.IntegerField(
        label=_("Days to keep finished letters"),
        required=False,
        min_value=1,
        max_value=limits.RETENTION_DAYS,
        help_text=_("Older finished letters and activity are deleted for good. Leave it empty to keep everything."),
    )


class EditProjectForm(EditForm, BudgetFields, ProjectFields):
    def clean_timezone(self) -> str:
        return str(self.cleaned_data["timezone"] or self.initial["timezone"])


@admin.register(Project)
class ProjectAdmin(PortalAdmin):
    list_title = _("Address book")  # type: ignore[assignment]
    list_template = "portal/book.html"
    row_template = "portal/project_row.html"
    detail_template = "portal/project.html"
    search_fields = ["address", "qualified", "description"]
    filters = [
        Filter(
            "state",
            _("Any status"),
            [("active", _("active")), ("paused", _("paused")), ("archived", _("archived"))],
            _in_state,
        )
    ]

    def visible(self, actor: Actor) -> QuerySet[Project]:
        return address_book(actor)

    def prepare(self, actor: Actor, rows: list[Project]) -> None:
        load_workload([role for project in rows for role in project.roles.all()])

    def detail(self, actor: Actor, item: Project) -> dict[str, Any]:
        self.prepare(actor, [item])
        return {"required": [registry.report_fields.get(name, name) for name in item.required_report_fields]}

    @page("add/")
    def add(self, request: HttpRequest) -> HttpResponseBase:
        form = NewProjectForm(request.POST or None)

        def save() -> Done:
            project = projects.create_project(actor=actor_of(request), **form.cleaned_data)
            return Done(_("Added %(address)s.") % {"address": project.address}, self.url("change", project.pk))

        return self.form_page(
            request, form, save, title=_("New project"), submit=_("Add the project"), cancel=self.url("changelist")
        )

    @page("<int:pk>/edit/")
    def edit(self, request: HttpRequest, item: Project) -> HttpResponseBase:
        actor, back = actor_of(request), self.url("change", item.pk)
        form = EditProjectForm(
            request.POST or None, initial=vars(item) | {"owners": [one.username for one in item.owners.all()]}
        )

        def save() -> Done:
            projects.update_project(actor=actor, address=item.address, **form.changes)
            still_mine = projects_visible_to(actor).filter(pk=item.pk).exists()
            return Done(_("Saved."), back if still_mine else self.url("changelist"))

        title = _("Edit %(address)s") % {"address": item.address}
        return self.form_page(request, form, save, title=title, submit=_("Save"), cancel=back)

    @page("<int:pk>/roles/add/")
    def add_role(self, request: HttpRequest, item: Project) -> HttpResponseBase:
        form = NewRoleForm(request.POST or None)

        def save() -> Done:
            role = roles.create_role(actor=actor_of(request), project=item.address, **form.cleaned_data)
            return Done(
                _("Added %(address)s.") % {"address": role.address}, reverse("admin:portal_role_change", args=[role.pk])
            )

        title = _("New role in %(address)s") % {"address": item.address}
        return self.form_page(
            request, form, save, title=title, submit=_("Add the role"), cancel=self.url("change", item.pk)
        )

    @action("<int:pk>/pause/", form=PauseForm)
    def pause(self, actor: Actor, item: Project, **reason: Any) -> str:
        projects.update_project(actor=actor, address=item.address, paused=True, **reason)
        return _("%(address)s is paused.") % {"address": item.address}

    @action("<int:pk>/resume/")
    def resume(self, actor: Actor, item: Project) -> str:
        projects.update_project(actor=actor, address=item.address, paused=False)
        return _("%(address)s is no longer paused.") % {"address": item.address}

    @action("<int:pk>/archive/")
    def archive(self, actor: Actor, item: Project) -> str:
        projects.update_project(actor=actor, address=item.address, archived=True)
        return _("%(address)s is archived.") % {"address": item.address}

    @action("<int:pk>/restore/")
    def restore(self, actor: Actor, item: Project) -> str:
        projects.update_project(actor=actor, address=item.address, archived=False)
        return _("%(address)s is restored.") % {"address": item.address}
