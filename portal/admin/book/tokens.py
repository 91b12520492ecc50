"""Tokens and "Connect an agent". A secret is in the answer to the POST that issued it, and nowhere else."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from portal.actors import Actor
from portal.admin import snippets
from portal.admin.actions import action, actor_of, page
from portal.admin.base import PortalAdmin
from portal.admin.forms import RoleChoice
from portal.models import Token
from portal.selectors.book import projects_visible_to, tokens_visible_to, with_token_state
from portal.services import tokens
from portal.services.onboarding import connect_new_agent
from portal.templatetags.portal import when

_DAY = 24 * 3600
_AS_TYPED = {"autocapitalize": "none", "autocomplete": "off", "spellcheck": "false"}


class TokenForm(forms.Form):
    label = forms.CharField(
        label=_("Label"), required=False, help_text=_("Optional. Where it is used, such as “laptop”.")
    )
    expires_in = forms.TypedChoiceField(
        label=_("Expires"),
        choices=[("", _("Never")), (_DAY, _("In a day")), (30 * _DAY, _("In 30 days")), (365 * _DAY, _("In a year"))],
        coerce=int,
        empty_value=None,
        required=False,
    )


class ConnectForm(TokenForm):
    role = RoleChoice(label=_("Role"), help_text=_("The agent will act as this role and as no other."))
    field_order = ["role"]


class NewAgentForm(forms.Form):
    project = forms.CharField(
        label=_("Project"),
        help_text=_("The name of the folder that the agent works in, such as “shop”. A new name makes a new project."),
        widget=forms.TextInput({**_AS_TYPED, "list": "projects"}),
    )
    name = forms.CharField(
        label=_("Role"),
        help_text=_("What the agent does there, such as “manager” or “writer”. A project’s first role is its lead."),
        widget=forms.TextInput(_AS_TYPED),
    )
    hub = forms.BooleanField(
        label=_("Make it the hub of its team"),
        required=False,
        help_text=_("It becomes the project’s lead, and the other roles speak only with it."),
    )


class StatusFilter(admin.SimpleListFilter):
    title = _("status")
    parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("usable", _("in force")), ("ended", _("not in force"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Token]) -> QuerySet[Token]:
        return queryset.filter({"usable": Q(usable=True), "ended": Q(usable=False)}.get(self.value() or "", Q()))


@admin.register(Token)
class TokenAdmin(PortalAdmin):
    list_template = "portal/tokens.html"
    detail_template = "portal/token.html"
    list_display = ["token", "holder", "last_used", "expires", "status"]
    list_filter = [StatusFilter, ("role__project", admin.RelatedOnlyFieldListFilter)]
    ordering = ["-pk"]
    empty_value_display = ""

    def visible(self, actor: Actor) -> QuerySet[Token]:
        return with_token_state(tokens_visible_to(actor))

    @admin.display(description=_("token"), ordering="pk")
    def token(self, item: Token) -> str:
        return format_html("{} <bdi>{}</bdi> <code>{}</code>", item.ref, item.label, item)

    @admin.display(description=_("who"))
    def holder(self, item: Token) -> str:
        return render_to_string("portal/party.html", {"role": item.role, "person": item.user})

    @admin.display(description=_("last used"), ordering="last_used_at")
    def last_used(self, item: Token) -> str:
        return when(item.last_used_at) or str(_("never used"))

    @admin.display(description=_("expires"), ordering="expires_at")
    def expires(self, item: Token) -> str:
        return "" if item.revoked_at else when(item.expires_at)

    @admin.display(description="")
    def status(self, item: Token) -> str:
        return render_to_string("portal/token_status.html", {"item": item})

    def detail(self, actor: Actor, item: Token) -> dict[str, Any]:
        return {"title": _("Token %(ref)s") % {"ref": item.ref}}

    @action("<int:pk>/revoke/")
    def revoke(self, actor: Actor, item: Token) -> str:
        tokens.revoke_token(actor=actor, token_id=item.pk)
        return _("%(ref)s is revoked and no longer works.") % {"ref": item.ref}

    @page("connect/")
    def connect(self, request: HttpRequest) -> HttpResponseBase:
        actor = actor_of(request)
        form = ConnectForm(request.POST or None, initial={"role": request.GET.get("role")})
        if not RoleChoice.offer(form, "role", actor) and "role" not in request.POST:
            return self._new_agent(request)

        def save() -> HttpResponseBase:
            data = form.cleaned_data | {"role": form.cleaned_data["role"].address}
            return self._show_once(request, tokens.issue_role_token(actor=actor, **data))

        return self.form_page(request, form, save, template="portal/connect.html", title=_("Connect an agent"))

    @page("connect/new/")
    def connect_new(self, request: HttpRequest) -> HttpResponseBase:
        return self._new_agent(request)

    @page("mine/")
    def mine(self, request: HttpRequest) -> HttpResponseBase:
        actor, form = actor_of(request), TokenForm(request.POST or None)

        def save() -> HttpResponseBase:
            issued = tokens.issue_person_token(actor=actor, user=actor.require_person(), **form.cleaned_data)
            return self._show_once(request, issued)

        intro = _(
            "It lets your own scripts decide in your name. An agent that can read it is you, so never give it to one."
        )
        return self.form_page(
            request,
            form,
            save,
            title=_("A token for yourself"),
            intro=intro,
            submit=_("Issue a token"),
            cancel=self.url("changelist"),
        )

    def _new_agent(self, request: HttpRequest) -> HttpResponseBase:
        actor = actor_of(request)
        projects = list(projects_visible_to(actor).filter(archived=False).order_by("key"))
        form = NewAgentForm(request.POST or None, initial={"name": "" if projects else "main"})
        return self.form_page(
            request,
            form,
            lambda: self._show_once(request, connect_new_agent(actor=actor, **form.cleaned_data)),
            template="portal/connect.html",
            title=_("Connect an agent"),
            projects=projects,
            new=True,
        )

    def _show_once(self, request: HttpRequest, issued: tokens.Issued) -> HttpResponseBase:
        role, url = issued.token.role, settings.PORTAL_PUBLIC_URL
        clients = []
        if role:
            others = with_token_state(Token.objects.filter(parent=None, role__project=role.project))
            others = others.filter(Q(usable=True)).exclude(role=role)
            connection = snippets.Connection(url, issued.secret, role, beside=others.exists())
            clients = [(client.name, client.snippets(connection)) for client in snippets.CLIENTS]
        title = _("%(address)s is ready to connect") % {"address": role.address} if role else _("Your token")
        return self.render(request, "portal/issued.html", title=title, secret=issued.secret, role=role, clients=clients)
