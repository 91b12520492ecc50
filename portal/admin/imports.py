"""The Import page. The browser keeps the chosen files between the preview and the import, so the server keeps none."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponseBase
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from portal.actors import Actor
from portal.admin.actions import actor_of, go_on
from portal.admin.forms import ManyFiles, in_words
from portal.errors import Refusal
from portal.imports.archives import too_large
from portal.imports.kinds import KINDS
from portal.selectors.book import projects_visible_to
from portal.services import importing
from portal.web.bodies import takes_body


class _Files(forms.FileField):
    widget = ManyFiles

    def clean(self, data: Any, initial: Any = None) -> Any:
        return [super(_Files, self).clean(file) for file in data or [None]]


class ImportForm(forms.Form):
    kind = forms.ChoiceField(label=_("What to import"), widget=forms.RadioSelect, initial="book")
    file = _Files(label=_("File"), allow_empty_file=True, help_text=_("For mailboxes, choose all the files at once."))
    project = forms.ChoiceField(label=_("Project"), required=False, help_text=_("Missing roles are added to it."))
    timezone = forms.CharField(
        label=_("Time zone"),
        required=False,
        widget=forms.TextInput(attrs={"placeholder": "UTC"}),
        help_text=_("For times that name no zone. One looks like Europe/Berlin."),
    )

    def __init__(self, actor: Actor, *data: Any) -> None:
        super().__init__(*data)
        projects = projects_visible_to(actor).filter(archived=False).order_by("key").values_list("address", "address")
        fields: Any = self.fields
        fields["kind"].choices = [(kind.name, kind.label) for kind in KINDS.values()]
        fields["project"].choices = [("", "—"), *projects]


@takes_body(importing.UPLOAD_BYTES, refusal=too_large().detail)
def imports(request: HttpRequest) -> HttpResponseBase:
    actor = actor_of(request)
    form = ImportForm(actor, request.POST or None, request.FILES or None)
    context: dict[str, Any] = {"title": _("Import"), "form": form}
    if form.is_valid():
        given = form.cleaned_data
        # These are hidden for the other kinds, but the browser still sends them.
        place = {name: given[name] for name in ("project", "timezone") if KINDS[given["kind"]].into_project}
        try:
            reading = importing.read_upload(kind=given["kind"], files=given["file"], **place)
            report = importing.run_import(actor=actor, reading=reading, dry_run="store" not in request.POST)
        except Refusal as refusal:
            causes = [" ".join(causes) for causes in refusal.extra.get("fields", {}).values()]
            context |= {"refusal": " ".join(causes) or refusal.detail, "problems": refusal.extra.get("problems")}
        else:
            if not report.dry_run:
                done = _("Imported: %(created)s new, %(updated)s updated, %(unchanged)s already here.")
                return go_on(request, done % report.totals, otherwise=request.path)
            context |= {"report": report, "changes": [one for one in report.changes if one.action != "unchanged"]}
    elif form.is_bound:
        context["refusal"] = in_words(form)
    context["into_project"] = " ".join(kind.name for kind in KINDS.values() if kind.into_project)
    return TemplateResponse(request, "portal/import.html", admin.site.each_context(request) | context)
