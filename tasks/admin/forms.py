import re
from typing import Any

from django import forms
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext_lazy as _

from portal.actors import Actor
from portal.admin.forms import Addresses, EditForm, ManyFiles, Text
from portal.admin.moments import MomentField
from portal.models import Project, Role
from portal.refs import Kind
from portal.selectors.book import roles_visible_to
from tasks.models import Review, Task
from tasks.times import TIME_FIELDS

PRIORITIES = [(0, _("0: first")), (1, "1"), (2, _("2: normal")), (3, "3"), (4, _("4: last"))]
# When a person commissions the work, a commissioner's review is a person's.
REVIEWS_FOR_PEOPLE = [(one, one.label) for one in (Review.HUMAN, Review.PEER, Review.NONE)]
PAST_DEADLINE = _("That deadline is in the past, so the task is overdue at once.")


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


class Paths(Text):
    widget = forms.Textarea(attrs={"rows": 2})

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).split("\n") if line.strip()]


class WorkFields(forms.Form):
    """What a task and a schedule's template have in common."""

    title = forms.CharField(label=_("Title"))
    assignee = forms.ChoiceField(label=_("Who is to do it"))
    description = Text(label=_("Description"), required=False, help_text=_("Markdown."))
    done_when = Text(label=_("Done when"), required=False, help_text=_("What the work is judged by."))
    review = forms.ChoiceField(label=_("Who reviews the work"), choices=Review.choices)
    reviewer = forms.ChoiceField(
        label=_("Reviewer"), required=False, help_text=_("For a peer review. It cannot be the role that does the work.")
    )
    priority = forms.TypedChoiceField(label=_("Priority"), choices=PRIORITIES, coerce=int, initial=2)
    notify = Addresses(
        label=_("Also tell"), required=False, help_text=_("Addresses to tell when it is closed, blocked or cancelled.")
    )
    paths = Paths(
        label=_("Paths"),
        required=False,
        help_text=_("Files and folders that it will change, one a line. Whoever claims it reserves them."),
    )

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("reviewer") and given.get("review") not in (Review.PEER, ""):
            if "reviewer" in self.changed_data:
                self.add_error("reviewer", _("Choose a peer review above, or no reviewer."))
            else:
                given["reviewer"] = ""
                self.changed_data.append("reviewer")


class TaskFields(WorkFields):
    not_before = MomentField(label=_("Do not start before"))
    deadline = MomentField(label=_("Deadline"), if_past=PAST_DEADLINE)
    depends_on = TaskRefs(label=_("Depends on"), required=False, help_text=_("Tasks to close first, such as #7, #12."))
    attachments = forms.Field(label=_("Attach files"), required=False, widget=ManyFiles)


class NewTaskForm(TaskFields):
    review = forms.ChoiceField(label=_("Who reviews the work"), choices=REVIEWS_FOR_PEOPLE)

    def __init__(self, data: Any, files: MultiValueDict | None, actor: Actor, parent: Task | None = None) -> None:
        super().__init__(data, files, initial={"assignee": parent.project.address} if parent else None)
        offer_roles(self, actor)

    @property
    def wanted(self) -> dict[str, Any]:
        given = self.cleaned_data
        return given | destination(given["assignee"]) | {"reviewer": given["reviewer"] or None}


class EditTaskForm(EditForm, TaskFields):
    keep = forms.TypedMultipleChoiceField(
        label=_("Attached files"), coerce=int, required=False, widget=forms.CheckboxSelectMultiple
    )
    escalation = forms.BooleanField(label=_("An escalation: it starts only with a person's approval"), required=False)
    revision = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, data: Any, files: MultiValueDict | None, actor: Actor, task: Task) -> None:
        plain = ("title", "description", "done_when", "review", "priority", "escalation", "revision", *TIME_FIELDS)
        initial = {name: getattr(task, name) for name in plain} | {
            "assignee": task.assignee.address if task.assignee else "",
            "reviewer": task.reviewer.address if task.reviewer else "",
            "depends_on": ", ".join(map(Kind.TASK.ref, task.depends_on)),
            "notify": ", ".join(task.notified_addresses),
            "paths": "\n".join(task.paths),
            "keep": [file.pk for file in task.files],
        }
        super().__init__(data, files, initial=initial)
        self.fields["attachments"].show_hidden_initial = self.fields["revision"].show_hidden_initial = False
        offer_team(self, actor, task.project)
        self.fields["keep"].choices = [(file.pk, file.name) for file in task.files]  # type: ignore[attr-defined]
        if not task.files:
            del self.fields["keep"]


def destination(choice: str) -> dict[str, Any]:
    """The menu of `offer_roles` has both projects and roles."""
    project, is_role, _name = choice.partition("/")
    return {"project": project, "assignee": choice if is_role else None}


def offer_roles(form: WorkFields, actor: Actor) -> None:
    teams: dict[str, list[tuple[str, Any]]] = {}
    roles = _active_roles(actor)
    for role in roles:
        home = role.project.address
        anyone = (home, _("Anyone in %(project)s") % {"project": home})
        teams.setdefault(home, [anyone]).append((role.address, role.address))
    form.fields["assignee"].choices = [("", _("Choose…")), *teams.items()]  # type: ignore[attr-defined]
    _offer(form, "reviewer", _("None"), roles)


def offer_team(form: WorkFields, actor: Actor, project: Project) -> None:
    """For work that already belongs to a project."""
    team = [role for role in project.roles.all() if role.is_active]
    _offer(form, "assignee", _("Anyone in %(project)s") % {"project": project}, team)
    _offer(form, "reviewer", _("None"), [*team, *_active_roles(actor)])


def _offer(form: WorkFields, name: str, nobody: Any, roles: list[Role]) -> None:
    """The role that is already chosen stays on the menu, even if it is archived."""
    addresses = dict.fromkeys(filter(None, [*(role.address for role in roles), form.initial.get(name)]))
    form.fields[name].required = False
    form.fields[name].choices = [("", nobody), *((one, one) for one in addresses)]  # type: ignore[attr-defined]


def _active_roles(actor: Actor) -> list[Role]:
    roles = roles_visible_to(actor).filter(archived=False, project__archived=False)
    return list(roles.order_by("project__key", "-is_lead", "key"))
