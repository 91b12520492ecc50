from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from messaging.admin.files import uploaded
from messaging.selectors.confirmations import confirmations_visible_to
from messaging.selectors.letters import letters_visible_to
from messaging.selectors.letters import with_parties as with_correspondents
from portal import limits
from portal.actors import Actor
from portal.admin import searching
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.base import PortalAdmin
from portal.admin.forms import Text, add_refusal
from portal.admin.lists import Filter, ListForm, project_filter, since_filter
from portal.admin.redirects import came_from
from portal.errors import Refusal
from portal.selectors.book import roles_visible_to
from tasks.admin import decisions, diffs
from tasks.admin.columns import columns_of
from tasks.admin.forms import PAST_DEADLINE, EditTaskForm, NewTaskForm
from tasks.admin.queue import load_whole
from tasks.admin.reservations import holding_up
from tasks.admin.timeline import steps_of
from tasks.admin.tree import tree_of
from tasks.models import Task, TaskStatus
from tasks.models.tasks import TEXT_FIELDS
from tasks.selectors.cancelling import reach_of_cancelling
from tasks.selectors.handover import latest_notes
from tasks.selectors.proposals import may_approve
from tasks.selectors.tasks import questions_holding_the_lease, reviewing_role, whole_tasks, with_parties
from tasks.services.commissioning import create_task
from tasks.services.editing import WORDING, edit_task
from tasks.services.notes import add_note

_HANDLED_APART = ("keep", "attachments", "revision")
BOARD_FILTERS = [
    project_filter("project", "origin"),
    Filter(
        "role",
        _("All roles"),
        lambda actor: [(role.pk, role.address) for role in roles_visible_to(actor).order_by("project__key", "key")],
        lambda pk: Q(assignee=pk) | Q(assignee=None, worker=pk),
    ),
]


class NoteForm(forms.Form):
    text = Text(label=pgettext_lazy("on a task", "Note"))


@admin.register(Task)
class TaskAdmin(PortalAdmin):
    row_template = "tasks/row.html"
    list_template = "tasks/list.html"
    detail_template = "tasks/task.html"
    filters = [
        Filter("status", _("Any status"), TaskStatus.choices),
        *BOARD_FILTERS,
        since_filter(lambda start: Q(moved_at__gt=start)),
    ]
    search_fields = TEXT_FIELDS
    project_fields = ["project", "origin"]

    def visible(self, actor: Actor) -> QuerySet[Task]:
        return with_parties(whole_tasks(actor))

    @page("")
    def changelist(self, request: HttpRequest) -> HttpResponseBase:
        actor = actor_of(request)
        form, columns, nearest = ListForm(request.GET, actor, BOARD_FILTERS), [], []
        if form.is_valid():
            try:
                tasks, words = form.narrow(self.visible(actor)), form.cleaned_data["q"]
                columns = columns_of(actor, found := self.search(tasks, words))
                searching.show_places(self, [task for column in columns for task in column.cards], words)
                if words and not any(column.cards for column in columns):
                    if url := searching.page_named_by(words):
                        return HttpResponseRedirect(url)
                    nearest = [] if found.exists() else searching.nearest(self, actor, tasks, words)
            except Refusal as refusal:
                add_refusal(form, refusal)
        near = [("", self.row_template, nearest)] if nearest else []
        return self.render(request, "tasks/board.html", title=_("Board"), form=form, columns=columns, nearest=near)

    @page("all/")
    def all(self, request: HttpRequest) -> HttpResponseBase:
        return self.list_page(request)

    def detail(self, actor: Actor, item: Task) -> dict[str, Any]:
        item.is_for_others_to_approve = item.needs_approval and not may_approve(actor, item)
        load_whole([item])
        shown = limits.DEFAULT_PAGE
        letters = with_correspondents(letters_visible_to(actor).filter(task_id=item.pk)).defer("body")
        notes, notes_left_out = latest_notes(actor, item)
        return {
            "title": item.title,
            "diff": diffs.of_latest(item),
            "held_up_by": holding_up(actor, item),
            "tree": tree_of(actor, item),
            "step_of": self._linked(actor, whole_tasks(actor).filter(pk__in=[item.parent_id])),
            "notes": notes,
            "notes_left_out": notes_left_out,
            "steps": steps_of(item),
            "reviewer": reviewing_role(item) if item.status == TaskStatus.SUBMITTED else None,
            "lease_is_held": item.holder
            and Task.objects.filter(Exists(questions_holding_the_lease()), pk=item.pk).exists(),
            "needs": self._linked(actor, Task.objects.filter(dependents__task=item)),
            "needed_by": self._linked(actor, Task.objects.filter(dependencies__needs=item)),
            "confirmations": confirmations_visible_to(actor).filter(task_id=item.pk).order_by("-pk")[:shown],
            "letters": letters.order_by("-pk")[:shown],
        }

    def _linked(self, actor: Actor, tasks: QuerySet[Task]) -> QuerySet[Task]:
        """Of a task in someone else's project, the page gives only the number and the status."""
        readable = Exists(whole_tasks(actor).filter(pk=OuterRef("pk")))
        return tasks.annotate(readable=readable).order_by("pk")[: limits.DEPENDENCIES]

    @page("<int:pk>/diff/")
    def diff(self, request: HttpRequest, item: Task) -> HttpResponseBase:
        form = diffs.PartForm(request.GET)
        if not form.is_valid():
            raise Http404
        load_whole([item])
        attempt = form.cleaned_data.pop("attempt")
        for report in diffs.completions(item):
            if report.change and attempt in (None, report.attempt):
                diff = diffs.part_of(item, report, **form.cleaned_data)
                return self.render(request, "tasks/diff_page.html", title=item.title, item=item, diff=diff)
        raise Http404

    @action("<int:pk>/note/", form=NoteForm, adds=True)
    def note(self, actor: Actor, item: Task, text: str) -> str:
        if holder := add_note(actor=actor, task_id=item.pk, text=text).task.holder:
            return _("Added your note, and sent it to %(holder)s.") % {"holder": holder}
        return str(_("Added your note."))

    @action("<int:pk>/decide/", form=decisions.DecisionForm)
    def decide(self, actor: Actor, item: Task, decision: str, feedback: str, seen: str) -> str:
        return decisions.decide(actor=actor, task_id=item.pk, decision=decision, feedback=feedback, seen=seen)

    @page("<int:pk>/cancel/")
    def cancel(self, request: HttpRequest, item: Task) -> HttpResponseBase:
        """Says what it will affect. Its form goes to `decide`."""
        actor, home = actor_of(request), reverse("admin:index")
        if item.is_finished:
            return HttpResponseRedirect(self.url("change", item.pk))
        load_whole([item])
        steps, blocked = reach_of_cancelling(item)
        origin = came_from(request) or ""
        return self.render(
            request,
            "tasks/cancel.html",
            title=_("Cancel %(ref)s?") % {"ref": item.ref},
            item=item,
            steps=self._linked(actor, steps),
            step_count=steps.count(),
            blocked=self._linked(actor, blocked),
            blocked_count=blocked.count(),
            back=origin if urlsplit(origin).path == home else self.url("change", item.pk),
        )

    @page("new/")
    def new(self, request: HttpRequest) -> HttpResponseBase:
        return self._commission(request, None, title=_("New task"), cancel=self.url("changelist"))

    @page("<int:pk>/steps/new/")
    def new_step(self, request: HttpRequest, item: Task) -> HttpResponseBase:
        title = _("New step of %(task)s") % {"task": item}
        return self._commission(request, item, title=title, cancel=self.url("change", item.pk))

    def _commission(self, request: HttpRequest, parent: Task | None, **context: Any) -> HttpResponseBase:
        actor = actor_of(request)
        form = NewTaskForm(request.POST or None, request.FILES or None, actor, parent)

        def save() -> Done:
            wanted = form.wanted
            wanted["attachments"] = uploaded(actor, request.FILES.getlist("attachments"))
            task = create_task(actor=actor, parent=parent.pk if parent else None, **wanted)
            if task.is_overdue:
                messages.warning(request, PAST_DEADLINE)
            return Done(_("Created %(task)s.") % {"task": task}, self.url("change", (parent or task).pk))

        return self.form_page(request, form, save, submit=_("Create the task"), only_by_button=True, **context)

    @page("<int:pk>/edit/")
    def edit(self, request: HttpRequest, item: Task) -> HttpResponseBase:
        actor = actor_of(request)
        form = EditTaskForm(request.POST or None, request.FILES or None, actor, item)
        back = self.url("change", item.pk)

        def save() -> Done:
            changes = {name: value for name, value in form.changes.items() if name not in _HANDLED_APART}
            if "keep" in form.changes or request.FILES:
                added = uploaded(actor, request.FILES.getlist("attachments"))
                changes["attachments"] = [*form.cleaned_data.get("keep", ()), *added]
            if changes.keys() & {*WORDING, "escalation"}:
                changes["revision"] = form.cleaned_data["revision"]
            task = edit_task(actor=actor, task_id=item.pk, **changes)
            if "deadline" in changes and task.is_overdue:
                messages.warning(request, PAST_DEADLINE)
            return Done(_("Saved %(task)s.") % {"task": task}, back)

        title = _("Edit %(task)s") % {"task": item}
        return self.form_page(request, form, save, title=title, submit=_("Save"), cancel=back)


def held_by_each(role_ids: list[int]) -> dict[int, int]:
    held = Task.objects.filter(worker__in=role_ids, status=TaskStatus.IN_PROGRESS)
    return dict(held.values_list("worker").annotate(count=Count("pk")))
