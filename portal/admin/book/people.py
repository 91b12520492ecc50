from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.admin import GroupAdmin  # noqa: F401  Registers Django's own pages, to be replaced.
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from portal.actors import Actor
from portal.admin import registry
from portal.admin.actions import Done, actor_of, page
from portal.admin.base import PortalAdmin
from portal.admin.forms import EditForm
from portal.services import people
from portal.templatetags.portal import when

# Groups grant model permissions, which mean nothing here.
admin.site.unregister([User, Group])

_NEW_PASSWORD = forms.PasswordInput({"autocomplete": "new-password"})


class Rights(forms.Form):
    is_superuser = forms.BooleanField(
        label=_("Superuser"),
        required=False,
        help_text=_("Sees every project and manages people. Others see only the projects that they own."),
    )


class NewPersonForm(Rights):
    username = forms.CharField(
        label=_("Username"), widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"})
    )
    password = forms.CharField(
        label=_("Password"), strip=False, widget=_NEW_PASSWORD, help_text=_("At least 8 characters.")
    )
    field_order = ["username", "password"]


class EditPersonForm(EditForm, Rights):
    is_active = forms.BooleanField(
        label=_("Active"),
        required=False,
        help_text=_("Untick it to end their logins and their own tokens for good. Their decisions keep their name."),
    )
    password = forms.CharField(
        label=_("New password"),
        required=False,
        strip=False,
        widget=_NEW_PASSWORD,
        help_text=_("Leave it empty to keep the present one."),
    )


@admin.register(User)
class PersonAdmin(PortalAdmin):
    list_title = _("People")  # type: ignore[assignment]
    list_template = "portal/people.html"
    list_display = ["username", "owns", "last_logged_in", "status"]
    ordering = ["-pk"]
    empty_value_display = ""

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return actor_of(request).require_person().is_superuser

    def visible(self, actor: Actor) -> QuerySet[User]:
        return User.objects.filter(is_staff=True).prefetch_related("projects")

    @admin.display(description=_("projects"))
    def owns(self, item: User) -> str:
        if item.is_superuser:
            return str(_("All projects"))
        return ", ".join(map(str, item.projects.all())) or str(_("No projects"))

    @admin.display(description=_("last logged in"), ordering="last_login")
    def last_logged_in(self, item: User) -> str:
        return when(item.last_login) or str(_("never logged in"))

    @admin.display(description="")
    def status(self, item: User) -> str:
        if not item.is_active:
            return format_html('<span class="badge">{}</span>', _("deactivated"))
        return format_html('<span class="badge accent">{}</span>', _("superuser")) if item.is_superuser else ""

    @page("add/")
    def add(self, request: HttpRequest) -> HttpResponseBase:
        form, back = NewPersonForm(request.POST or None), self.url("changelist")

        def save() -> Done:
            person = people.create_person(actor=actor_of(request), **form.cleaned_data)
            return Done(
                _("Added %(name)s. To give them a project, edit its owners in the address book.")
                % {"name": person.username},
                back,
            )

        return self.form_page(request, form, save, title=_("New person"), submit=_("Add the person"), cancel=back)

    @page("<int:pk>/")
    def change(self, request: HttpRequest, item: User) -> HttpResponseBase:
        initial = {"is_active": item.is_active, "is_superuser": item.is_superuser}
        form, back = EditPersonForm(request.POST or None, initial=initial), self.url("changelist")
        actor = actor_of(request)
        made = [(one.template, one.load(actor, item)) for one in registry.sections if one.model is User]
        made = [(template, section) for template, section in made if any(section.values())]

        def save() -> Done:
            person = people.update_person(actor=actor, person_id=item.pk, **form.changes)
            if person == request.user:
                update_session_auth_hash(request, person)
            if item.is_active and not person.is_active:
                said = _("%(name)s is deactivated. Their logins and their own tokens have ended for good.")
                return Done(said % {"name": item.username}, request.path if made else back)
            return Done(_("Saved."), back)

        context: dict[str, Any] = {"title": item.username, "submit": _("Save"), "item": item, "sections": made}
        return self.form_page(request, form, save, template="portal/person.html", cancel=back, **context)
