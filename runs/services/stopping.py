"""Stopping runs. The run ends here at once, with its token; its runner is woken, and stops the agent."""

from collections.abc import Collection

from django.db.models import Q
from django.utils.translation import gettext as _

from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.models import Project, Role, Token
from portal.selectors.book import get_project, projects_visible_to
from portal.services.pausing import wait_for_claims
from portal.services.projects import update_project
from portal.services.roles import update_role
from runs.errors import RunEnded
from runs.models import Outcome, Run, RunStatus
from runs.selectors.runs import get_run
from runs.services.budgets import lift_stops
from runs.services.ending import end
from tasks.models import Task
from tasks.services.locks import lock_boards

_LIVE = Q(status=RunStatus.RUNNING)


@write_transaction
def stop_run(*, actor: Actor, run_id: int, reason: str = "") -> Run:
    """Its role is paused too, or the work that comes back would start it again."""
    actor.require_person()
    project = get_project(actor, get_run(actor, run_id).role.project.address, lock=True)
    wait_for_claims(project)  # The locks of a pause, in its order.
    lock_boards(project.pk)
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
        if isinstance(holder, Role):
            _stop(actor, [holder.project_id], Q(_LIVE, role=holder))
        else:
            _stop(actor, [holder.pk], _LIVE)
    lift_stops(holder)


def stop_runs_of(*, actor: Actor, roles: list[Role]) -> None:
    _stop(actor, {role.project_id for role in roles}, Q(_LIVE | Q(to_resume=True), role__in=roles))


def stop_runs_started_with(*, actor: Actor, token: Token) -> None:
    if token.role:
        _stop(actor, [token.role.project_id], Q(_LIVE, token__parent=token), Outcome.REVOKED)


def stop_run_that_lost(*, actor: Actor, task: Task) -> None:
    if task.claimed_with:
        _stop(actor, [task.project_id], Q(_LIVE | Q(to_resume=True), token=task.claimed_with), Outcome.TASK_TAKEN)


def _stop(actor: Actor, projects: Collection[int], which: Q, outcome: Outcome = Outcome.PAUSED) -> None:
    lock_boards(*projects)
    for run in Run.objects.filter(which, project__in=projects).select_related("role__project", "token"):
        end(run, outcome, actor=actor)
