from django import forms
from django.contrib import admin

from messaging.services.notifications import notify
from portal.admin import registry, snippets
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.base import PortalAdmin
from portal.selectors.book import projects_visible_to
from tests.admin.other_app.models import Note


class NoteForm(forms.Form):
    text = forms.CharField()


def notes_of(actor):
    return Note.objects.filter(project__in=projects_visible_to(actor))


@admin.register(Note)
class NoteAdmin(PortalAdmin):
    row_template = "other_app/row.html"
    detail_template = "other_app/note.html"

    def visible(self, actor):
        return notes_of(actor)

    @action("<int:pk>/pin/")
    def pin(self, actor, item):
        Note.objects.filter(pk=item.pk).update(pinned=True)
        path = self.url("change", item.pk)
        notify(event="note.pinned", project_ids=[item.project_id], who=actor, about="", title=item.text, path=path)
        return "Pinned."

    @page("new/")
    def new(self, request):
        form = NoteForm(request.POST or None)

        def save():
            note = Note.objects.create(project=projects_visible_to(actor_of(request)).get(), **form.cleaned_data)
            return Done("Noted.", self.url("change", note.pk))

        return self.form_page(request, form, save, title="New note", submit="Save")


registry.sidebar.append(registry.Link(title="Notes", icon="note", url_name="admin:other_app_note_changelist", order=50))
registry.needs_you.append(
    registry.Source(
        name="note", waiting=lambda actor: notes_of(actor).filter(pinned=False), template="other_app/row.html"
    )
)
snippets.CLIENTS.append(snippets.Client("Notepad", lambda connection: []))
