"""What each of a person's roles is doing, in a fixed number of queries."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db import models
from django.db.models import OuterRef, Q, Subquery
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from messaging.models import Confirmation, ConfirmationStatus
from portal.actors import Actor
from portal.models import Project, Role
from portal.selectors.book import responsible_for, roles_visible_to
from runs.models import Run, RunnerState, RunStatus
from runs.selectors.budgets import Spending, day_began, first_limit_reached, spending_by
from tasks.models import Task
from tasks.models.tasks import UNFINISHED


class State(models.TextChoices):
    WORKING = "working", pgettext_lazy("a role's state", "working")
    WAITING_FOR_YOU = "waiting_for_you", pgettext_lazy("a role's state", "waiting for you")
    WAITING_FOR_TEAM = "waiting_for_team", pgettext_lazy("a role's state", "waiting for its team")
    RESTING = "resting", pgettext_lazy("a role's state", "resting")
    AT_A_LIMIT = "at_a_limit", pgettext_lazy("a role's state", "at a daily limit")
    IDLE = "idle", pgettext_lazy("a role's state", "idle")
    PAUSED = "paused", _("paused")
    NO_RUNNER = "no_runner", pgettext_lazy("a role's state", "without a runner")


@dataclass(frozen=True, kw_only=True)
class Member:
    role: Role
    runner: RunnerState | None
    # Its live run, or else the oldest that waits to go on, or else its last.
    run: Run | None
    # What it waits for. While it works, only a permission keeps it waiting.
    questions: list[Confirmation]
    handed_out: list[Task]
    spent: Spending
    is_at_a_limit: bool

    @property
    def has_runner(self) -> bool:
        return self.runner is not None and self.runner.has_runner

    @property
    def rests_until(self) -> datetime | None:
        until = self.runner.rests_until if self.runner else None
        return until if until and until > timezone.now() else None

    @property
    def state(self) -> State:
        if self.run and self.run.is_live:
            return State.WAITING_FOR_YOU if self.questions else State.WORKING
        holds = {
            State.PAUSED: self.role.pause,
            State.WAITING_FOR_YOU: self.questions,
            State.NO_RUNNER: not self.has_runner,
            State.AT_A_LIMIT: self.is_at_a_limit,
            State.RESTING: self.rests_until,
            State.WAITING_FOR_TEAM: self.handed_out,
        }
        return next((state for state, is_so in holds.items() if is_so), State.IDLE)


@dataclass(frozen=True)
class Team:
    project: Project
    spent: Spending
    members: list[Member]


def teams_of(actor: Actor) -> list[Team]:
    last_run = Run.objects.filter(role=OuterRef("pk")).order_by("-started_at", "-pk").values("pk")[:1]
    active = roles_visible_to(actor).filter(archived=False, project__archived=False)
    with_runs = active.select_related("runner_state").annotate(last_run=Subquery(last_run))
    roles = list(with_runs.order_by("project__key", "-is_lead", "key"))

    theirs = Run.objects.filter(responsible_for(actor, "project"))
    shown = Q(status=RunStatus.RUNNING) | Q(to_resume=True) | Q(pk__in=[role.last_run for role in roles])
    found = theirs.filter(shown).select_related("task").defer("task__description")
    runs = {run.role_id: run for run in sorted(found, key=lambda run: (run.is_live, run.to_resume, -run.pk))}
    today = theirs.filter(started_at__gte=day_began())
    by_role, by_project = spending_by(today, "role"), spending_by(today, "project")

    asked, handed_out = defaultdict(list), defaultdict(list)
    pending = Confirmation.objects.filter(status=ConfirmationStatus.PENDING, asker__in=active)
    for question in pending.only("asker", "type", "subject", "created_at").order_by("pk"):
        asked[question.asker_id].append(question)
    unfinished = Task.objects.filter(commissioner__in=active, status__in=UNFINISHED)
    for task in unfinished.only("commissioner", "assignee", "worker").order_by("pk"):
        if task.commissioner_id != (task.assignee_id or task.worker_id):
            handed_out[task.commissioner_id].append(task)

    teams: dict[int, Team] = {}
    for role in roles:
        team = teams.setdefault(role.project_id, Team(role.project, by_project.get(role.project_id, Spending()), []))
        run, spent, questions = runs.get(role.pk), by_role.get(role.pk, Spending()), asked[role.pk]
        if run and run.is_live:
            questions = [one for one in questions if one.type == "permission" and one.created_at >= run.started_at]
        team.members.append(
            Member(
                role=role,
                runner=getattr(role, "runner_state", None),
                run=run,
                questions=questions,
                handed_out=handed_out[role.pk],
                spent=spent,
                is_at_a_limit=bool(first_limit_reached(role, spent) or first_limit_reached(team.project, team.spent)),
            )
        )
    return list(teams.values())
