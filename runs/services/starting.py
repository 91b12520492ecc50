"""Starting a run: one transaction checks that it may start, claims its work and makes its token."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Max
from django.utils import timezone

from messaging.models import Authority, Letter
from messaging.selectors.letters import claimable_by
from messaging.services.inbox import claim_letters
from portal import limits
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.errors import Conflict
from portal.models import Event, Role
from portal.services import audit
from portal.services.pausing import hold_off_pausing
from portal.services.tokens import issue_child_token, revoke_child_token
from portal.text.checks import require_slug
from runs import events
from runs.models import Outcome, Run, RunnerState, RunStatus
from runs.models.runs import lease
from runs.selectors.budgets import day_ends
from runs.selectors.runs import tasks_held_by
from runs.selectors.waking import Due, due_for, notices_for
from runs.services.budgets import stop_at_a_limit
from runs.services.ending import end
from runs.services.leases import note_runner
from tasks.errors import RunnerOnly
from tasks.models import Task
from tasks.services.claims import claim_task
from tasks.services.locks import lock_boards


@dataclass(frozen=True)
class Runner:
    """The process that asks for a run."""

    name: str
    program: str
    worktrees: bool
    merge: bool


@dataclass(frozen=True)
class Started:
    run: Run
    secret: str
    task: Task | None
    letters: list[Letter] = field(default_factory=list)


@dataclass(frozen=True)
class NotStarted:
    """`reason` is `idle`, `paused`, `running`, `resting`, `budget`, or `due` for a caller that only looked."""

    reason: str
    detail: str = ""
    # When that ends by itself.
    until: datetime | None = None


def start_run(
    *,
    actor: Actor,
    runner: str,
    program: str,
    look: bool = False,
    waiting_at: datetime | None = None,
    worktrees: bool = False,
    merge: bool = False,
) -> Started | NotStarted:
    role = actor.require_role()
    if actor.token and actor.token.parent_id:
        raise RunnerOnly("A run's token cannot start runs. To hand out work, create a task.")
    require_slug("runner", runner)
    require_slug("program", program)
    note_runner(role, merge=merge)
    # Most calls find nothing to do, and must not take the write lock to learn that.
    if not (role.pause or _may_have_work(role, waiting_at)):
        return NotStarted("idle")
    return _start(actor, Runner(runner, program, worktrees or merge, merge), look=look, waiting_at=waiting_at)


def _may_have_work(role: Role, waiting_at: datetime | None) -> bool:
    """The cheapest question first: a letter that someone wrote is the usual cause of a start."""
    return (
        claimable_by(role).exclude(authority=Authority.SYSTEM).exists()
        or Run.objects.filter(role=role, status=RunStatus.RUNNING).exists()
        or due_for(role, waiting_at) is not None
    )


@write_transaction
def _start(actor: Actor, runner: Runner, *, look: bool, waiting_at: datetime | None) -> Started | NotStarted:
    home = actor.require_role().project_id
    hold_off_pausing(home)
    lock_boards(home)  # Every start and end takes it, so racing runners see each other's runs and spending.
    role = Role.objects.select_related("project", "runner_state").get(pk=actor.require_role().pk)
    if live := Run.objects.filter(role=role, status=RunStatus.RUNNING).select_related("role__project").first():
        if live.runner != runner.name:
            return NotStarted("running", f"Another runner has {live.ref}.")
        end(live, Outcome.INTERRUPTED)  # The answer that gave it to this runner was lost.
    if role.pause or not role.is_active:
        return NotStarted("paused", role.pause.detail if role.pause else "")
    if (due := due_for(role, waiting_at)) is None:
        return NotStarted("idle")
    state: RunnerState = role.runner_state
    if state.rests_until and state.rests_until > timezone.now():
        return NotStarted(
            "resting", f"Its last run failed, so it rests until {state.rests_until:%X} UTC.", state.rests_until
        )
    if stop := stop_at_a_limit(role):
        return NotStarted("budget", f"{stop}. A person can raise it in the admin.", day_ends())
    if look:
        return NotStarted("due")
    return _hand_over(Actor(role=role, token=actor.token), due, runner) or NotStarted("idle")


def _hand_over(actor: Actor, due: Due, runner: Runner) -> Started | None:
    role = actor.require_role()
    token, secret = issue_child_token(actor=actor)
    agent = Actor(role=role, token=token)
    task = _go_on_with(due.resumes, token.pk) if due.resumes else None
    if due.task:
        with suppress(Conflict):
            task = claim_task(actor=agent, task_id=due.task, lease_seconds=limits.LEASE_SECONDS)
    only = due.letters + notices_for(role) if task or due.letters else []
    letters = claim_letters(actor=agent, only=only, limit=len(only), lease_seconds=limits.LEASE_SECONDS) if only else []
    if not (task or letters):  # An agent with no runner was quicker.
        revoke_child_token(token)
        return None
    run = Run.objects.create(
        role=role,
        project=role.project,
        task=task,
        token=token,
        runner=runner.name,
        program=runner.program,
        worktrees=runner.worktrees,
        merge=runner.merge,
        resumes=due.resumes,
        letters=[letter.pk for letter in letters],
        asked=due.resumes.asked if due.resumes else [],
        commissioned=due.resumes.commissioned if due.resumes else [],
        after_event=Event.objects.aggregate(last=Max("pk", default=0))["last"],
        lease_expires_at=timezone.now() + lease(),
    )
    audit.record(actor=actor, verb="started", subject=run)
    events.about_run("run.started", run)
    return Started(run, secret, task, letters)


def _go_on_with(earlier: Run, token_id: int) -> Task | None:
    """The tasks that the earlier run kept pass to the new token, under the same attempt."""
    earlier.to_resume = False
    earlier.save(update_fields=["to_resume"])
    held = list(tasks_held_by(earlier).order_by("id"))
    tasks_held_by(earlier).update(claimed_with=token_id)
    return next((task for task in held if task.pk == earlier.task_id), next(iter(held), None))
