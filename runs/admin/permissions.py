"""Requests for permission in "Needs you", and the standing permissions."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext_lazy as _

from messaging.admin.queue import pending
from messaging.models import Confirmation
from portal.actors import Actor
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.base import PortalAdmin
from portal.admin.forms import Text
from portal.admin.lists import project_filter
from portal.selectors.book import roles_visible_to
from runs.models import Match, StandingPermission
from runs.selectors.permissions import standing_visible_to
from runs.services import standing


def waiting(actor: Actor) -> QuerySet[Confirmation]:
    return pending(actor).filter(relayed=True).select_related("permission__run")


def _holders(actor: Actor) -> list[tuple[str, str]]:
    """Each project by its address, and under it its roles by theirs."""
    roles = roles_visible_to(actor).filter(archived=False, project__archived=False)
    choices = {"": str(_("Choose a role or a project"))}
    for role in roles.order_by("project__key", "-is_lead", "key"):
        choices[role.project.address] = _("Every role of %(project)s") % {"project": role.project.address}
        choices[role.address] = role.address
    return list(choices.items())


class StandingForm(forms.Form):
    holder = forms.ChoiceField(label=_("For whom"))
    command = Text(label=_("Command, or its first words"))
    match = forms.ChoiceField(
        label=_("What it allows"),
        choices=Match.choices,
        help_text=_(
            "First words allow any arguments after them, so “git” or “python” allows nearly anything. "
            "They never match a chain, a pipe, a redirection, a substitution or a second line."
        ),
    )

    def __init__(self, data: Any, actor: Actor) -> None:
        super().__init__(data)
        self.fields["holder"].choices = _holders(actor)  # type: ignore[attr-defined]


@admin.register(StandingPermission)
class StandingPermissionAdmin(PortalAdmin):
    list_template = "runs/standing_list.html"
    row_template = "runs/standing_row.html"
    detail_template = "runs/standing.html"
    filters = [project_filter("project")]
    on_search_page = False

    def visible(self, actor: Actor) -> QuerySet[StandingPermission]:
        return standing_visible_to(actor)

    def rows_to_list(self, request: HttpRequest, *, narrowed: bool = True) -> QuerySet[StandingPermission]:
        return super().rows_to_list(request, narrowed=narrowed).filter(removed_at=None)

    @page("add/")
    def add(self, request: HttpRequest) -> HttpResponseBase:
        actor, back = actor_of(request), self.url("changelist")
        form = StandingForm(request.POST or None, actor)

        def save() -> Done:
            holder, command, match = (form.cleaned_data[name] for name in ("holder", "command", "match"))
            role, project = (holder, "") if "/" in holder else ("", holder)
            added = standing.add_standing(actor=actor, command=command, match=match, role=role, project=project)
            return Done(_("%(ref)s is in force.") % {"ref": added.ref}, back)

        return self.form_page(request, form, save, title=_("Allow a command"), submit=_("Always allow"), cancel=back)

    @action("<int:pk>/remove/")
    def remove(self, actor: Actor, item: StandingPermission) -> str:
        standing.remove_standing(actor=actor, permission_id=item.pk)
        return _("%(ref)s no longer allows anything.") % {"ref": item.ref}
