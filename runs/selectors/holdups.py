"""What keeps a role from running and only a person can put right. Each is one query, however many roles there are."""

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from messaging.models import Confirmation, ConfirmationStatus, Letter, LetterStatus
from portal.actors import Actor
from portal.models import Topology
from portal.selectors.book import responsible_for
from runs.models import BudgetStop, Run, RunnerState
from runs.models.runs import lease
from runs.selectors.budgets import day_began
from runs.selectors.waking import wakes
from tasks.models import Task, TaskStatus
from tasks.models.tasks import READY, UNFINISHED
from tasks.selectors.reservations import paths_are_free
from tasks.selectors.tasks import taking_a_place

_ACTIVE = Q(role__archived=False, role__project__archived=False)
_UNPAUSED = Q(role__paused=False, role__project__paused=False)


def runner_states_visible_to(actor: Actor) -> QuerySet[RunnerState]:
    return RunnerState.objects.filter(responsible_for(actor, "role__project")).select_related("role__project")


def paused_by_portal(actor: Actor) -> QuerySet[RunnerState]:
    paused = runner_states_visible_to(actor).filter(_ACTIVE, role__paused_by_portal=True)
    return paused.select_related("paused_after").annotate(since=Coalesce("paused_after__ended_at", "seen_at"))


def left_with_work(actor: Actor) -> QuerySet[RunnerState]:
    """The roles whose runner has gone, and for which a runner would start a run."""
    return runner_states_visible_to(actor).filter(
        _ACTIVE, _UNPAUSED, _has_work(), seen_at__lte=timezone.now() - lease()
    )


def stops_holding_work(actor: Actor) -> QuerySet[BudgetStop]:
    held = RunnerState.objects.filter(_ACTIVE, _UNPAUSED, _has_work(), role__project=OuterRef("project"))
    whose = held.filter(role=Coalesce(OuterRef("role"), "role"))  # With no role, the stop holds all of them.
    today = BudgetStop.objects.filter(responsible_for(actor, "project"), day=day_began().date())
    return today.filter(Exists(whose)).select_related("project", "role__project")


def _has_work() -> Q:
    """`waking.due_for`, as a condition on many `RunnerState` rows."""
    role, project = OuterRef("role"), OuterRef("role__project")
    letters = Letter.objects.filter(wakes(), status=LetterStatus.UNREAD, recipient=role)

    ready = Task.objects.filter(READY, paths_are_free(role), project=project)
    takes_any = ~Q(role__project__topology=Topology.HUB) | Q(role__is_lead=True)
    tasks = Q(Exists(ready.filter(assignee=role))) | (
        takes_any & Q(Exists(ready.filter(~Q(reviewer=role), assignee=None)))
    )
    in_progress = taking_a_place().filter(project=project)
    count = Subquery(in_progress.values("project").annotate(count=Count("pk")).values("count"))
    room = Q(role__project__max_active_tasks=None) | Q(role__project__max_active_tasks__gt=Coalesce(count, 0))

    # A run's own questions and tasks are lists in JSON, so here any of its role's counts as its wait.
    kept = Task.objects.filter(worker=role, status=TaskStatus.IN_PROGRESS, claimed_with=OuterRef("token"))
    asked = Confirmation.objects.filter(asker=role, status=ConfirmationStatus.PENDING)
    given = Task.objects.filter(commissioner=role, status__in=UNFINISHED).exclude(worker=role)
    kept = kept.exclude(Exists(Task.objects.filter(parent=OuterRef("pk"), status__in=UNFINISHED)))
    wait_is_over = Run.objects.filter(Exists(kept), ~Exists(asked), ~Exists(given), role=role, to_resume=True)

    return Q(Exists(letters)) | (tasks & room) | Q(Exists(wait_is_over))
