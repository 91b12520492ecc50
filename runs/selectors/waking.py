"""What starts a run, and which work that run is given."""

from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Length

from messaging.models import Authority, Letter, LetterStatus
from messaging.selectors.letters import claimable_by
from portal.models import Role
from runs.models import Run
from runs.selectors.runs import has_work_out, open_questions, tasks_held_by, work_out_of
from tasks.models import Task, TaskStatus
from tasks.models.tasks import UNDER_REVIEW, UNFINISHED
from tasks.selectors.tasks import has_room, ready_queues

_LETTERS_PER_RUN = 20
_CHARS_PER_RUN = 80_000
# Enough to find a batch behind the letters of other conversations.
_LOOKED_AT = 200


@dataclass(frozen=True)
class Due:
    """Letters, or a ready task, or a run to go on from. A run that is resumed may have letters too."""

    letters: list[int] = field(default_factory=list)
    resumes: Run | None = None
    task: int | None = None


def _notice(event: str) -> Q:
    return Q(subject__startswith=f"[event: {event}]")


def wakes() -> Q:
    """The letters that start a run. A notice of a ready task does not, since the task itself does."""
    about, role = Task.objects.filter(pk=OuterRef("task_id")), OuterRef("recipient")
    commissioned = about.filter(commissioner=role)
    handed_in = about.filter(Q(commissioner=role) | Q(reviewer=role), UNDER_REVIEW)
    return (
        ~Q(authority=Authority.SYSTEM)
        | Q(confirmation__isnull=False)
        | _notice("delivery-failed")
        | ((_notice("submitted") | _notice("review_passed")) & Exists(handed_in))
        | (_notice("steps_ended") & Exists(about.filter(worker=role, status=TaskStatus.IN_PROGRESS)))
        | (_notice("blocked") & Exists(commissioned))
        | ((_notice("closed") | _notice("cancelled")) & Exists(commissioned) & ~_plan_goes_on())
    )


def _plan_goes_on() -> Exists:
    """The letter is about a step of its recipient's task, which hears of the steps' ends together, with the last."""
    held = Q(parent__worker=OuterRef("recipient"), parent__status=TaskStatus.IN_PROGRESS)
    return Exists(Task.objects.filter(held, pk=OuterRef("task_id"), parent__subtasks__status__in=UNFINISHED))


def is_waiting(run: Run) -> bool:
    """For a person's answer, or with a task in hand for the work that it gave to others.

    News that came during its turn still counts: the agent has not heard it, and ended the turn to wait for it.
    """
    unheard = Letter.objects.filter(wakes(), recipient=run.role_id, status=LetterStatus.UNREAD)
    answers = Q(confirmation__in=run.asked)
    if open_questions(run).exists() or unheard.filter(answers, confirmation__relayed=True).exists():
        return True
    news = unheard.filter(answers | Q(task_id__in=work_out_of(run).values("pk")))
    return tasks_held_by(run).exists() and (news.exists() or has_work_out(run))


def was_given_only_news(run: Run) -> bool:
    """That tasks have ended, which calls for no action."""
    calls = Letter.objects.filter(wakes(), pk__in=run.letters)
    news = Q(authority=Authority.SYSTEM) & (_notice("closed") | _notice("cancelled"))
    return run.task_id is None and calls.exists() and not calls.exclude(news).exists()


def due_for(role: Role, waiting_at: datetime | None = None) -> Due | None:
    """Letters come first, since one may change what a task should be. An answer goes to the run that asked."""
    unread = _sized(claimable_by(role).filter(wakes(), Q(created_at__lte=waiting_at) if waiting_at else Q()))
    waiting = list(Run.objects.filter(role=role, to_resume=True).select_related("role__project").order_by("id"))
    if unread:
        about = {run: {run.task_id, *work_out_of(run).values_list("pk", flat=True)} - {None} for run in waiting}
        conversation = {letter.pk: _run_for(letter, about) for letter in unread}
        resumes = conversation[unread[0].pk]
        return Due(_batch([letter for letter in unread if conversation[letter.pk] == resumes]), resumes)
    for run in waiting:
        # What it waited for has ended with no letter, as when a question is withdrawn.
        if tasks_held_by(run).exists() and not is_waiting(run):
            return Due(resumes=run)
    queues = [queue.filter(moved_at__lte=waiting_at) if waiting_at else queue for queue in ready_queues(role)]
    heads = [head for queue in queues if (head := queue.values_list("priority", "id").first())]
    return Due(task=min(heads)[1]) if heads and has_room(role.project) else None


def notices_for(role: Role) -> list[int]:
    """Those that ride along with whichever run comes next."""
    return _batch(_sized(claimable_by(role).exclude(wakes())))


def _run_for(letter: Letter, about: dict[Run, set[int | None]]) -> Run | None:
    return next((run for run in about if letter.confirmation_id in run.asked or letter.task_id in about[run]), None)


def _sized(letters: QuerySet[Letter]) -> list[Letter]:
    return list(letters.only("task_id", "confirmation_id").annotate(size=Length("body")).order_by("id")[:_LOOKED_AT])


def _batch(letters: list[Letter]) -> list[int]:
    ids: list[int] = []
    room = _CHARS_PER_RUN
    for letter in letters[:_LETTERS_PER_RUN]:
        room -= vars(letter)["size"]
        if ids and room < 0:
            break
        ids.append(letter.pk)
    return ids
