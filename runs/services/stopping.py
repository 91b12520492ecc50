"""Stopping runs. The run ends here at once, with its token; its runner is woken, and stops the agent."""

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.models import Project, Role, Token
from portal.selectors.book import projects_visible_to
from portal.services.projects import update_project
from portal.services.roles import update_role
from runs.errors import RunEnded
from runs.models import Outcome, Run, RunStatus
from runs.selectors.runs import get_run
from runs.services.budgets import lift_stops
from runs.services.ending import end
from tasks.models import Task
from tasks.services.locks import lock_board

_LIVE = Q(status=RunStatus.RUNNING)


@write_transaction
def stop_run(*, actor: Actor, run_id: int, reason: str = "") -> Run:
    """Its role is paused too, or the work that comes back would start it again."""
    actor.require_person()
    lock_board()
    run = get_run(actor, run_id)
    if run.is_live or run.to_resume:
        end(run, Outcome.PAUSED, actor=actor)
        words = reason or run.role.pause_reason
        update_role(actor=actor, project=run.role.project.address, name=run.role.name, paused=True, pause_reason=words)
    elif run.status != RunStatus.STOPPED:
        detail = _("%(ref)s has already ended, so nothing was changed. To keep its role from starting, pause it.")
        raise RunEnded(detail % {"ref": run.ref}, status=run.status)
    return run


@write_transaction
def stop_everything(*, actor: Actor, reason: str = "") -> list[Project]:
    """Pauses each of the person's projects, and gives those that were not paused yet."""
    actor.require_person()
    working = projects_visible_to(actor).filter(paused=False, archived=False).order_by("pk")
    return [update_project(actor=actor, address=one.address, paused=True, pause_reason=reason) for one in working]


def follow_settings(*, actor: Actor, holder: Role | Project) -> None:
    """A waiting run has no agent to stop, and goes on after the pause."""
    if holder.paused:
        _stop(actor, Run.objects.filter(_LIVE, Q(role=holder) if isinstance(holder, Role) else Q(project=holder)))
    lift_stops(holder)


def stop_runs_of(*, actor: Actor, roles: list[Role]) -> None:
    _stop(actor, Run.objects.filter(_LIVE | Q(to_resume=True), role__in=roles))


def stop_runs_started_with(*, actor: Actor, token: Token) -> None:
    _stop(actor, Run.objects.filter(_LIVE, token__parent=token), Outcome.REVOKED)


def stop_run_that_lost(*, actor: Actor, task: Task) -> None:
    if task.claimed_with:
        _stop(actor, Run.objects.filter(_LIVE | Q(to_resume=True), token=task.claimed_with), Outcome.TASK_TAKEN)


def _stop(actor: Actor, runs: QuerySet[Run], outcome: Outcome = Outcome.PAUSED) -> None:
    lock_board()
    for run in runs.select_related("role__project", "token"):
        end(run, outcome, actor=actor)
