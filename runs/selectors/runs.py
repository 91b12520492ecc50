"""Which runs an actor may see, and what a run holds and waits for."""

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from messaging.models import Confirmation, ConfirmationStatus, Letter, LetterStatus
from portal.actors import Actor
from portal.errors import NotFound
from portal.models import Event
from portal.refs import Kind
from portal.selectors.book import responsible_for
from runs.models import Run
from tasks.errors import RunnerOnly
from tasks.models import Task, TaskStatus
from tasks.models.tasks import UNFINISHED
from tasks.selectors.tasks import whole_tasks
from tasks.selectors.work import tasks_to_review


def runs_visible_to(actor: Actor) -> QuerySet[Run]:
    """A hub's member sees its own, and any other role its project's."""
    role = actor.role
    mine = responsible_for(actor, "project") if role is None else Q(project=role.project_id)
    return Run.objects.filter(Q(role=role) if role and role.is_member else mine).select_related("role__project")


def get_run(actor: Actor, run_id: int) -> Run:
    try:
        return runs_visible_to(actor).select_related("token").get(pk=run_id)
    except Run.DoesNotExist:
        raise NotFound(_("There is no run %(ref)s that you can see.") % {"ref": Kind.RUN.ref(run_id)}) from None


def get_runners_run(actor: Actor, run_id: int) -> Run:
    """Only the token that started a run reports on it."""
    run = get_run(actor, run_id)
    if actor.token is None or run.token.parent_id != actor.token.pk:
        raise RunnerOnly(f"Only the runner that started {run.ref} does this.")
    return run


def tasks_held_by(run: Run) -> QuerySet[Task]:
    return Task.objects.filter(worker=run.role_id, status=TaskStatus.IN_PROGRESS, claimed_with=run.token_id)


def letters_held_by(run: Run) -> QuerySet[Letter]:
    return Letter.objects.filter(recipient=run.role_id, status=LetterStatus.IN_PROGRESS, claimed_with=run.token_id)


def acts_of(run: Run) -> QuerySet[Event]:
    return Event.objects.filter(pk__gt=run.after_event, token=run.token_id)


def with_what_it_began(run: Run) -> Run:
    """Adds to `asked` and `commissioned` what this run's agent has. The caller saves."""
    for ref in acts_of(run).filter(verb__in=["asked", "created", "proposed"]).values_list("ref", flat=True):
        for kind, ids in ((Kind.CONFIRMATION, run.asked), (Kind.TASK, run.commissioned)):
            if ref.startswith(kind.value) and kind.parse(ref) not in ids:
                ids.append(kind.parse(ref))
    return run


def open_questions(run: Run) -> QuerySet[Confirmation]:
    return Confirmation.objects.filter(pk__in=run.asked, status=ConfirmationStatus.PENDING)


def work_out_of(run: Run) -> QuerySet[Task]:
    """What it commissioned, and the steps of the tasks that it holds, whoever added those."""
    steps = Task.objects.filter(parent__in=tasks_held_by(run)).values_list("pk", flat=True)
    return Task.objects.filter(pk__in=[*run.commissioned, *steps])


def tasks_waiting_for(run: Run) -> QuerySet[Task]:
    """Those that it gave out or was told of, and that go on only when its role reviews or unblocks them."""
    told = Letter.objects.filter(pk__in=run.letters).values("task_id")
    its = whole_tasks(Actor(role=run.role)).filter(Q(pk__in=work_out_of(run)) | Q(pk__in=told))
    blocked = Q(status=TaskStatus.BLOCKED, parked=False, commissioner=run.role)
    [to_review] = tasks_to_review(run.role).queues
    return its.filter(blocked | Q(pk__in=to_review.values("pk")))


def has_work_out(run: Run) -> bool:
    """Whether any of that can go on without it. Otherwise each would wait for the other."""
    out = set(work_out_of(run).filter(status__in=UNFINISHED).values_list("pk", flat=True))
    stuck = {*tasks_held_by(run).values_list("pk", flat=True), *tasks_waiting_for(run).values_list("pk", flat=True)}
    while (out := out - stuck) and stuck:
        stuck = set(Task.objects.filter(pk__in=out, dependencies__needs__in=stuck).values_list("pk", flat=True))
    return bool(out)
