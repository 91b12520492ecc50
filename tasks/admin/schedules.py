from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext_lazy as _

from portal import limits
from portal.actors import Actor
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.base import PortalAdmin
from portal.admin.forms import EditForm
from portal.admin.lists import project_filter
from portal.models import Project
from portal.text.spelling import fold
from tasks.admin.forms import REVIEWS_FOR_PEOPLE, WorkFields, destination, offer_roles, offer_team
from tasks.models import Review, Schedule
from tasks.selectors.schedules import schedules_visible_to
from tasks.services import schedules


class ScheduleFields(WorkFields):
    cron = forms.CharField(
        label=_("When"),
        help_text=_(
            "A cron line in the project’s time zone: minute, hour, day of the month, month and day of the week. "
            "“0 9 * * MON-FRI” is 09:00 on weekdays."
        ),
    )
    field_order = ["title", "assignee", "cron"]


class NewScheduleForm(ScheduleFields):
    review = forms.ChoiceField(label=_("Who reviews the work"), choices=REVIEWS_FOR_PEOPLE)


class EditScheduleForm(EditForm, ScheduleFields):
    review = forms.ChoiceField(
        label=_("Who reviews the work"), required=False, choices=[("", _("As usual in the project")), *Review.choices]
    )

    def __init__(self, data: Any, actor: Actor, schedule: Schedule) -> None:
        task, project = schedule.template, schedule.project
        roles = {name: _full_address(task.get(name, ""), project) for name in ("assignee", "reviewer")}
        initial = task | roles | {"cron": schedule.cron, "notify": ", ".join(task.get("notify", ()))}
        initial["paths"] = "\n".join(task.get("paths", ()))
        super().__init__(data, initial=initial)
        offer_team(self, actor, project)


@admin.register(Schedule)
class ScheduleAdmin(PortalAdmin):
    row_template = "tasks/schedule_row.html"
    list_template = "tasks/schedules.html"
    detail_template = "tasks/schedule.html"
    filters = [project_filter("project")]
    on_search_page = False

    def visible(self, actor: Actor) -> QuerySet[Schedule]:
        return schedules_visible_to(actor)

    @page("new/")
    def new(self, request: HttpRequest) -> HttpResponseBase:
        actor = actor_of(request)
        form = NewScheduleForm(request.POST or None, initial={"assignee": request.GET.get("project")})
        offer_roles(form, actor)

        def save() -> Done:
            task = form.cleaned_data | destination(form.cleaned_data["assignee"])
            made = schedules.create_schedule(actor=actor, project=task.pop("project"), cron=task.pop("cron"), task=task)
            return Done(_("Saved."), self.url("change", made.pk))

        return self.form_page(
            request, form, save, title=_("New schedule"), submit=_("Save"), cancel=self.url("changelist")
        )

    @page("<int:pk>/edit/")
    def edit(self, request: HttpRequest, item: Schedule) -> HttpResponseBase:
        actor, back = actor_of(request), self.url("change", item.pk)
        form = EditScheduleForm(request.POST or None, actor, item)

        def save() -> Done:
            task = form.changes
            schedules.update_schedule(actor=actor, schedule_id=item.pk, cron=task.pop("cron", None), task=task)
            return Done(_("Saved."), back)

        intro = _("Once you change it, its tasks are made in your name.")
        return self.form_page(
            request, form, save, title=_("Edit the schedule"), intro=intro, submit=_("Save"), cancel=back
        )

    @action("<int:pk>/pause/")
    def pause(self, actor: Actor, item: Schedule) -> Done:
        schedules.update_schedule(actor=actor, schedule_id=item.pk, paused=True)
        return Done(_("The schedule is paused."))

    @action("<int:pk>/resume/")
    def resume(self, actor: Actor, item: Schedule) -> Done:
        schedules.update_schedule(actor=actor, schedule_id=item.pk, paused=False)
        return Done(_("The schedule runs again, from its next time."))

    @action("<int:pk>/remove/")
    def remove(self, actor: Actor, item: Schedule) -> Done:
        schedules.remove_schedule(actor=actor, schedule_id=item.pk)
        return Done(_("The schedule is deleted. Its tasks stay."), self.url("changelist"))


def of_project(actor: Actor, project: Project) -> dict[str, Any]:
    return {"schedules": schedules_visible_to(actor).filter(project=project).order_by("-pk")[: limits.DEFAULT_PAGE]}


def _full_address(written: str, project: Project) -> str:
    """A template may name a role as briefly as the API allows."""
    return next((role.address for role in project.roles.all() if role.key == fold(written).strip()), written)
