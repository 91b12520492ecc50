"""What travels with a task to whoever works on it: notes, earlier holders' hints, and its dependencies' results."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from messaging.selectors.files import load_files
from portal import limits
from portal.actors import Actor
from portal.errors import Forbidden
from portal.models import ActorKind, Event
from tasks import moves
from tasks.hooks import Hint, hints_kept_for
from tasks.models import Dependency, Note, Report, ReportKind, Task, TaskStatus
from tasks.privacy import audible_to, may_hear
from tasks.selectors.history import reports_visible_to
from tasks.selectors.tasks import get_task, held_by


@dataclass(frozen=True)
class Handover:
    """Each list is oldest first."""

    notes: list[Note]
    notes_left_out: int
    hints: list[Hint]
    inputs: list[Report]


def handover_of(actor: Actor, task: Task, *, has_notes: bool = True) -> Handover:
    """For a task that the actor sees whole."""
    notes, left_out = latest_notes(actor, task) if has_notes else ([], 0)
    holds = actor.role is not None and task.holder == actor.role
    return Handover(notes, left_out, _hints(task) if holds else [], _inputs(actor, task, holds=holds))


def get_whole_task(actor: Actor, task_id: int, *, lock: bool = False) -> Task:
    task = get_task(actor, task_id, lock=lock)
    if task.is_card:
        raise Forbidden(f"You have no part in {task.ref}, so its notes are not for you. Write to {task.project}.")
    return task


def notes_on(actor: Actor, task: Task) -> QuerySet[Note]:
    return Note.objects.filter(audible_to(actor), task=task).select_related("author__project", "person")


def latest_notes(actor: Actor, task: Task) -> tuple[list[Note], int]:
    """And how many more there are. People's are taken first, so that no number of agents' notes buries one."""
    notes = notes_on(actor, task)
    peoples_first = Q(person=None)
    kept = list(notes.alias(by_agent=peoples_first).order_by("by_agent", "-pk")[: limits.NOTES_CARRIED])
    left_out = notes.count() - len(kept) if len(kept) == limits.NOTES_CARRIED else 0
    return sorted(kept, key=lambda note: note.pk), left_out


def inputs_held_by(actor: Actor) -> QuerySet[Report]:
    """The results whose files a role may open because it holds a task that builds on them."""
    if actor.role is None:
        return Report.objects.none()
    building = held_by(actor.role).filter(Exists(Dependency.objects.filter(task=OuterRef("pk"))))
    by_commissioner: dict[Actor, list[Task]] = {}
    for task in building.select_related("commissioner__project", "person").only("commissioner", "person"):
        by_commissioner.setdefault(_commissioner_of(task), []).append(task)
    passed_on = [
        Q(pk__in=_results_for(tasks, commissioner, added_unseen=False).values("pk"))
        for commissioner, tasks in by_commissioner.items()
    ]
    return Report.objects.filter(Q(*passed_on, _connector=Q.OR)) if passed_on else Report.objects.none()


def _inputs(actor: Actor, task: Task, *, holds: bool) -> list[Report]:
    """Only the holder is given more than it could read by itself."""
    if not task.depends_on:
        return []
    commissioner = _commissioner_of(task)
    readable = Q(Exists(reports_visible_to(actor).filter(pk=OuterRef("pk"))))
    if holds:
        readable |= Q(pk__in=_results_for([task], commissioner, added_unseen=False).values("pk"))
    results = _results_for([task], commissioner).filter(readable).select_related("task", "author__project")
    inputs = list(results.defer("task__description", "task__done_when").order_by("task_id"))
    load_files(inputs)
    return inputs


def _results_for(tasks: Sequence[Task], commissioner: Actor, **link: bool) -> QuerySet[Report]:
    """The reports that closed their dependencies, as far as the commissioner may read them."""
    return reports_visible_to(commissioner).filter(
        task__in=Dependency.objects.filter(task__in=tasks, **link).values("needs"),
        task__status=TaskStatus.CLOSED,
        kind=ReportKind.COMPLETION,
        attempt=F("task__attempt"),
    )


def _commissioner_of(task: Task) -> Actor:
    return Actor(role=task.commissioner, user=task.person)


def _hints(task: Task) -> list[Hint]:
    """For its holder. A hint is otherwise private, so only those of roles that have held the task are passed on."""
    kept = [hint for some in hints_kept_for(task) for hint in some]
    if not kept or task.worker is None:
        return []
    claims = Event.objects.filter(ref=task.ref, verb=moves.CLAIM.verb, actor_kind=ActorKind.ROLE)
    holders = {task.worker.address, *claims.values_list("actor", flat=True)}
    of_holders = [hint for hint in kept if hint.author.address in holders]
    passed_on = [hint for hint in of_holders if may_hear(task.worker, Actor(role=hint.author))]
    return passed_on[-limits.HINTS_CARRIED :]
