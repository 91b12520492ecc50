from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from portal.actors import Actor
from portal.admin import registry
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.base import PortalAdmin
from portal.admin.book.budgets import BudgetFields
from portal.admin.forms import EditForm, Text
from portal.admin.lists import PAGE
from portal.admin.pausing import PauseForm
from portal.models import Role
from portal.selectors.book import roles_visible_to, tokens_visible_to, with_token_state
from portal.services import projects, roles

# Presence is written once a minute, and a waiting agent calls at least that often.
_PRESENT_FOR = timedelta(minutes=3)


class RoleFields(forms.Form):
    display_name = forms.CharField(
        label=_("Display name"), required=False, help_text=_("Optional. For people to read.")
    )
    description = Text(
        label=_("Description"), required=False, help_text=_("Agents read this to choose whom to write to.")
    )


class NewRoleForm(RoleFields):
    name = forms.CharField(
        label=_("Name"), help_text=_("Such as “writer”. It is part of the address, and never changes.")
    )
    field_order = ["name"]


class EditRoleForm(EditForm, BudgetFields, RoleFields):
    pass


def load_workload(some: list[Role]) -> None:
    """Give each role `counts`, of what waits for it or is in its hands, and `present`."""
    ids = [role.pk for role in some]
    counts = [(label, count(ids)) for label, count in registry.role_counts]
    for role in some:
        vars(role).update(
            counts=[(label, by_role[role.pk]) for label, by_role in counts if by_role.get(role.pk)],
            present=role.is_active and role.last_seen_at and timezone.now() - role.last_seen_at < _PRESENT_FOR,
        )


@admin.register(Role)
class RoleAdmin(PortalAdmin):
    detail_template = "portal/role.html"

    def visible(self, actor: Actor) -> QuerySet[Role]:
        return roles_visible_to(actor)

    def detail(self, actor: Actor, item: Role) -> dict[str, Any]:
        load_workload([item])
        tokens = with_token_state(tokens_visible_to(actor).filter(role=item)).order_by("-usable", "-pk")
        return {"tokens": tokens[:PAGE]}

    @page("<int:pk>/edit/")
    def edit(self, request: HttpRequest, item: Role) -> HttpResponseBase:
        form, back = EditRoleForm(request.POST or None, initial=vars(item)), self.url("change", item.pk)

        def save() -> Done:
            roles.update_role(actor=actor_of(request), project=item.project.address, name=item.name, **form.changes)
            return Done(_("Saved."), back)

        title = _("Edit %(address)s") % {"address": item.address}
        return self.form_page(request, form, save, title=title, submit=_("Save"), cancel=back)

    @action("<int:pk>/lead/")
    def make_lead(self, actor: Actor, item: Role) -> str:
        projects.update_project(actor=actor, address=item.project.address, lead=item.name)
        return _("%(address)s is the lead now.") % {"address": item.address}

    @action("<int:pk>/pause/", form=PauseForm)
    def pause(self, actor: Actor, item: Role, **reason: Any) -> str:
        roles.update_role(actor=actor, project=item.project.address, name=item.name, paused=True, **reason)
        return _("%(address)s is paused.") % {"address": item.address}

    @action("<int:pk>/resume/")
    def resume(self, actor: Actor, item: Role) -> str:
        role = roles.update_role(actor=actor, project=item.project.address, name=item.name, paused=False)
        if role.pause:
            return _("%(address)s is resumed, but its project is still paused.") % {"address": item.address}
        return _("%(address)s is no longer paused.") % {"address": item.address}

    @action("<int:pk>/archive/")
    def archive(self, actor: Actor, item: Role) -> str:
        roles.update_role(actor=actor, project=item.project.address, name=item.name, archived=True)
        return _("%(address)s is archived.") % {"address": item.address}

    @action("<int:pk>/restore/")
    def restore(self, actor: Actor, item: Role) -> str:
        roles.update_role(actor=actor, project=item.project.address, name=item.name, archived=False)
        return _("%(address)s is restored.") % {"address": item.address}
