import re
from typing import Any

from django import forms
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext_lazy as _

from portal.actors import Actor
from portal.admin.forms import Addresses, EditForm, ManyFiles, Text
from portal.models import Role
from portal.refs import Kind
from portal.selectors.book import roles_visible_to
from tasks.models import Review, Task

PRIORITIES = [(0, _("0: first")), (1, "1"), (2, _("2: normal")), (3, "3"), (4, _("4: last"))]


class TaskRefs(forms.CharField):
    def to_python(self, value: Any) -> Any:
        try:
            return [Kind.TASK.parse(one) for one in re.split(r"[\s,;，、]+", value or "") if one]
        except ValueError:
            raise forms.ValidationError(_("Name tasks by their numbers, such as #7, #12.")) from None

    def has_changed(self, initial: Any, data: Any) -> bool:
        # Django hands over the hidden initial value already parsed.
        try:
            return bool((initial if isinstance(initial, list) else self.to_python(initial)) != self.to_python(data))
        except forms.ValidationError:
            return True


class TaskFields(forms.Form):
    title = forms.CharField(label=_("Title"))
    assignee = forms.ChoiceField(label=_("Who is to do it"))
    description = Text(label=_("Description"), required=False, help_text=_("Markdown."))
    done_when = Text(label=_("Done when"), required=False, help_text=_("What the work is judged by."))
    review = forms.ChoiceField(label=_("Who reviews the work"), choices=Review.choices)
    priority = forms.TypedChoiceField(label=_("Priority"), choices=PRIORITIES, coerce=int, initial=2)
    deadline = forms.DateTimeField(
        label=_("Deadline (UTC)"),
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M"),
    )
    depends_on = TaskRefs(label=_("Depends on"), required=False, help_text=_("Tasks to close first, such as #7, #12."))
    notify = Addresses(
        label=_("Also tell"), required=False, help_text=_("Addresses to tell when it is closed, blocked or cancelled.")
    )
    attachments = forms.Field(label=_("Attach files"), required=False, widget=ManyFiles)


class NewTaskForm(TaskFields):
    review = forms.ChoiceField(
        label=_("Who reviews the work"),
        choices=[(Review.HUMAN, Review.HUMAN.label), (Review.NONE, Review.NONE.label)],
    )

    def __init__(self, data: Any, files: MultiValueDict | None, actor: Actor) -> None:
        super().__init__(data, files)
        teams: dict[str, list[tuple[str, Any]]] = {}
        for role in _active_roles(actor):
            home = role.project.address
            anyone = (home, _("Anyone in %(project)s") % {"project": home})
            teams.setdefault(home, [anyone]).append((role.address, role.address))
        self.fields["assignee"].choices = [("", _("Choose…")), *teams.items()]  # type: ignore[attr-defined]

    @property
    def wanted(self) -> dict[str, Any]:
        project, is_role, _name = self.cleaned_data["assignee"].partition("/")
        return self.cleaned_data | {"project": project, "assignee": self.cleaned_data["assignee"] if is_role else None}


class EditTaskForm(EditForm, TaskFields):
    assignee = forms.ChoiceField(label=_("Who is to do it"), required=False)
    keep = forms.TypedMultipleChoiceField(
        label=_("Attached files"), coerce=int, required=False, widget=forms.CheckboxSelectMultiple
    )
    escalation = forms.BooleanField(label=_("An escalation: it starts only with a person's approval"), required=False)
    revision = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, data: Any, files: MultiValueDict | None, task: Task) -> None:
        plain = ("title", "description", "done_when", "review", "priority", "deadline", "escalation", "revision")
        initial = {name: getattr(task, name) for name in plain} | {
            "assignee": task.assignee.address if task.assignee else "",
            "depends_on": ", ".join(map(Kind.TASK.ref, task.depends_on)),
            "notify": ", ".join(task.notified_addresses),
            "keep": [file.pk for file in task.files],
        }
        super().__init__(data, files, initial=initial)
        self.fields["attachments"].show_hidden_initial = self.fields["revision"].show_hidden_initial = False
        roles = [role.address for role in task.project.roles.all() if role.is_active or role == task.assignee]
        anyone = ("", _("Anyone in %(project)s") % {"project": task.project})
        self.fields["assignee"].choices = [anyone, *zip(roles, roles, strict=True)]  # type: ignore[attr-defined]
        self.fields["keep"].choices = [(file.pk, file.name) for file in task.files]  # type: ignore[attr-defined]
        if not task.files:
            del self.fields["keep"]


def _active_roles(actor: Actor) -> list[Role]:
    roles = roles_visible_to(actor).filter(archived=False, project__archived=False)
    return list(roles.order_by("project__key", "-is_lead", "key"))
