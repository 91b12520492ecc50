"""A person's own page, and the language that they choose on it."""

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase
from django.template.response import TemplateResponse
from django.utils import translation
from django.utils.translation import gettext_lazy as _

from portal.admin.actions import actor_of, go_on
from portal.admin.headers import Handler
from portal.models.preferences import languages
from portal.selectors.people import language_of
from portal.services.people import choose_language


class LanguageForm(forms.Form):
    language = forms.ChoiceField(
        label=_("Language"),
        choices=lambda: [("", _("The same as the browser")), *languages()],
        required=False,
        widget=forms.RadioSelect,
        help_text=_("It holds wherever you log in. What goes to agents and to channels stays in English."),
    )


def account(request: HttpRequest) -> HttpResponseBase:
    actor = actor_of(request)
    form = LanguageForm(request.POST or None, initial={"language": language_of(actor.require_person())})
    if form.is_valid():
        language = form.cleaned_data["language"]
        choose_language(actor=actor, language=language)
        with translation.override(language or translation.get_language_from_request(request)):
            return go_on(request, str(_("Saved.")), otherwise=request.path)
    context = {"title": _("Your account"), "intro": actor.name, "form": form, "submit": _("Save")}
    return TemplateResponse(request, "portal/account.html", admin.site.each_context(request) | context)


def chosen_language(get_response: Handler) -> Handler:
    """Middleware that puts a person's choice before their browser's."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        person = request.user if request.path_info.startswith("/admin/") else None
        if isinstance(person, User) and (language := language_of(person)):
            translation.activate(language)
            request.LANGUAGE_CODE = language
        return get_response(request)

    return middleware
