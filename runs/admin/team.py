from collections import Counter
from decimal import Decimal

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.utils.translation import gettext as _

from portal.actors import Actor
from portal.admin.actions import Done, action, actor_of, page
from portal.admin.base import PortalAdmin
from portal.admin.pausing import PauseForm
from portal.admin.snippets import typed_command
from portal.models import Project
from portal.selectors.book import projects_visible_to
from runs.admin.holdups import RaiseForm
from runs.admin.spending import figures
from runs.models import RunnerState, RunStatus
from runs.selectors.budgets import limit_reached
from runs.selectors.holdups import runner_states_visible_to
from runs.selectors.runs import runs_visible_to
from runs.selectors.team import State, teams_of
from runs.services import resuming, stopping

# In the session: the projects that "Stop everything" paused, as against those that were paused already.
_STOPPED = "stopped_projects"


class ResumeForm(forms.Form):
    def __init__(self, data: QueryDict | None, projects: list[Project]) -> None:
        super().__init__(data)
        self.fields["projects"] = forms.MultipleChoiceField(
            choices=[(project.address, project.address) for project in projects],
            error_messages={"required": _("Tick the projects to resume.")},
        )


@admin.register(RunnerState)
class TeamAdmin(PortalAdmin):
    def visible(self, actor: Actor) -> QuerySet[RunnerState]:
        return runner_states_visible_to(actor)

    @page("")
    def changelist(self, request: HttpRequest) -> HttpResponseBase:
        teams = teams_of(actor_of(request))
        members = [member for team in teams for member in team.members]
        counts = Counter(member.state for member in members)
        return self.render(
            request,
            "runs/team_now.html" if "fresh" in request.GET else "runs/team.html",
            title=_("Team"),
            teams=[
                (team, figures(team.spent, team.project), [(one, figures(one.spent, one.role)) for one in team.members])
                for team in teams
            ],
            counts=[(state, counts[state]) for state in State if counts[state]],
            has_runner=any(member.has_runner for member in members),
            can_stop=any(not team.project.paused for team in teams),
            can_resume=any(team.project.paused for team in teams),
            command=f"{typed_command(settings.PORTAL_PUBLIC_URL)} run",
        )

    @page("stop/")
    def stop_everything(self, request: HttpRequest) -> HttpResponseBase:
        actor = actor_of(request)
        form = PauseForm(request.POST if request.method == "POST" else None)

        def save() -> Done:
            stopped = stopping.stop_everything(actor=actor, reason=form.cleaned_data.get("pause_reason", ""))
            if stopped:
                request.session[_STOPPED] = [project.pk for project in stopped]
            return Done(_("All of your projects are paused."), self.url("changelist"))

        return self.form_page(
            request,
            form,
            save,
            template="runs/stop_everything.html",
            adds=False,
            title=_("Stop everything"),
            projects=projects_visible_to(actor).filter(paused=False, archived=False).order_by("key"),
            runs=runs_visible_to(actor).filter(status=RunStatus.RUNNING).select_related("task").order_by("pk"),
        )

    @page("resume/")
    def resume_projects(self, request: HttpRequest) -> HttpResponseBase:
        actor = actor_of(request)
        projects = list(projects_visible_to(actor).filter(archived=False).order_by("key"))
        # Not only the paused ones: a colleague may have resumed one since the page was drawn.
        form = ResumeForm(request.POST if request.method == "POST" else None, projects)

        def save() -> Done:
            resumed = resuming.resume_projects(actor=actor, addresses=form.cleaned_data["projects"])
            request.session.pop(_STOPPED, None)
            addresses = ", ".join(project.address for project in resumed)
            return Done(_("Resumed: %(addresses)s.") % {"addresses": addresses}, self.url("changelist"))

        paused = [project for project in projects if project.paused]
        stopped = [project for project in paused if project.pk in request.session.get(_STOPPED, ())]
        return self.form_page(
            request,
            form,
            save,
            template="runs/resume_projects.html",
            adds=False,
            title=_("Resume projects"),
            projects=paused,
            ticked=stopped or paused,
        )

    @action("raise/", form=RaiseForm)
    def raise_limit(self, actor: Actor, project: str, role: str, limit: str, to: int | Decimal) -> str:
        holder = resuming.raise_limit(actor=actor, project=project, role=role, limit=limit, to=to)
        if limit_reached(holder):
            return _("Raised, but %(address)s has reached another of its limits too.") % {"address": holder.address}
        return _("The limit of %(address)s is raised.") % {"address": holder.address}

    @action("<int:pk>/forget/")
    def forget(self, actor: Actor, item: RunnerState) -> str:
        resuming.forget_runner(actor=actor, role=item.role)
        return _("No runner is expected for %(address)s any more. Its work stays.") % {"address": item.role.address}
