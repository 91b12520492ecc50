"""The list of runs, and a run's page."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponseBadRequest, HttpResponseBase
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from messaging.selectors.letters import letters_visible_to
from portal import limits, refs
from portal.actors import Actor
from portal.admin.actions import action, actor_of, page
from portal.admin.base import PortalAdmin
from portal.admin.forms import Text
from portal.admin.lists import Filter, project_filter, since_filter
from portal.db.search import matching
from portal.models import Role
from portal.selectors.book import projects_visible_to
from portal.text.printed import spelled_out
from runs.admin.steps import steps_of
from runs.models import Run, RunStatus
from runs.selectors.runs import open_questions, runs_visible_to
from runs.selectors.transcripts import read_transcript
from runs.services import stopping

# A runner sends the last of the transcript once it has stopped the agent, which is after the run has ended.
_FOLLOWED_AFTER_THE_END = timedelta(seconds=30)


class StopForm(forms.Form):
    reason = Text(label=_("Reason"), required=False, max_length=limits.PAUSE_REASON_CHARS)


class FollowForm(forms.Form):
    after = forms.IntegerField(min_value=0, max_value=limits.COUNT, required=False)


def _roles(actor: Actor) -> list[tuple[int, str]]:
    roles = Role.objects.filter(project__in=projects_visible_to(actor), runner_state__isnull=False)
    return [(role.pk, role.address) for role in roles.select_related("project").order_by("project__key", "name")]


@admin.register(Run)
class RunAdmin(PortalAdmin):
    row_template = "runs/run_row.html"
    list_template = "runs/run_list.html"
    detail_template = "runs/run.html"
    filters = [
        project_filter("project"),
        Filter("role", _("Any role"), _roles),
        Filter("status", _("Any status"), RunStatus.choices),
        since_filter(lambda start: Q(ended_at__gt=start)),
    ]
    # Never the transcript or the error.
    search_fields = ["task__title", "role__name", "program"]
    on_search_page = False

    def visible(self, actor: Actor) -> QuerySet[Run]:
        return runs_visible_to(actor).select_related("task")

    def search(self, rows: QuerySet, words: str) -> QuerySet:
        kind, number = refs.split(words)
        if number and kind in (None, refs.Kind.RUN, refs.Kind.TASK):
            return rows.filter(task=number) if kind == refs.Kind.TASK else rows.filter(pk=number)
        return matching(rows, words, *self.search_fields)

    def detail(self, actor: Actor, item: Run) -> dict[str, Any]:
        title = _("Run %(ref)s") % {"ref": item.ref}
        letters = letters_visible_to(actor).filter(pk__in=item.letters).order_by("pk")
        return {"title": title, "letters": letters} | _progress(actor, item, after=0)

    @page("<int:pk>/follow/")
    def follow(self, request: HttpRequest, item: Run) -> HttpResponseBase:
        """What an open page fetches: the run as it is now, and the entries after the last that the page has."""
        form = FollowForm(request.GET)
        if not form.is_valid():
            return HttpResponseBadRequest(form.errors.as_text(), content_type="text/plain")
        progress = _progress(actor_of(request), item, after=form.cleaned_data["after"] or 0)
        return TemplateResponse(request, "runs/run_follow.html", {"item": item} | progress)

    @action("<int:pk>/stop/", form=StopForm)
    def stop(self, actor: Actor, item: Run, reason: str) -> str:
        stopping.stop_run(actor=actor, run_id=item.pk, reason=reason)
        paused = Role.objects.filter(pk=item.role_id, paused=True).exists()
        said = _("Stopped %(ref)s, and paused %(role)s.") if paused else _("%(ref)s had already been stopped.")
        return said % {"ref": item.ref, "role": item.role}


def _progress(actor: Actor, run: Run, *, after: int) -> dict[str, Any]:
    transcript, now = read_transcript(actor, run.pk, after=after), timezone.now()
    can_stop = run.is_live or run.to_resume
    return {
        "steps": steps_of(transcript),
        "after": transcript[-1].entry.number if transcript else after,
        "can_stop": can_stop,
        "follows": can_stop or now - (run.ended_at or now) < _FOLLOWED_AFTER_THE_END,
        "error": spelled_out(run.error),
        "questions": open_questions(run) if run.to_resume else [],
        "resumed_by": Run.objects.filter(resumes=run).first() if run.status == RunStatus.WAITING else None,
        "lasted": timedelta(seconds=int((run.ended_at - run.started_at).total_seconds())) if run.ended_at else None,
        "kept_days": limits.TRANSCRIPT_DAYS,
    }
