"""Which runs an actor may see, and what a run holds and waits for."""

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from messaging.models import Confirmation, ConfirmationStatus, Letter, LetterStatus
from portal.actors import Actor
from portal.errors import NotFound
from portal.models import Event
from portal.refs import Kind
from portal.selectors.book import responsible_for
from runs.errors import RunnerOnly
from runs.models import Run
from tasks.models import Task, TaskStatus
from tasks.models.tasks import UNFINISHED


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


def is_waiting(run: Run) -> bool:
    """For a person's answer, or with a task in hand for the work that it gave to others."""
    # A permission may be decided between the runner's last look and the run's end.
    unheard = Letter.objects.filter(recipient=run.role_id, status=LetterStatus.UNREAD, confirmation__relayed=True)
    if open_questions(run).exists() or unheard.filter(confirmation__in=run.asked).exists():
        return True
    held = tasks_held_by(run).values("pk")
    out = Task.objects.filter(pk__in=run.commissioned, status__in=UNFINISHED).exclude(pk__in=held)
    return bool(run.commissioned) and held.exists() and out.exists()
