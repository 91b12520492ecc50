"""What the end of a task does to those that wait on it, to its steps and to its parent."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db.models import QuerySet

from portal.actors import SYSTEM, Actor
from portal.db import follow_ups, wakeups
from portal.db.follow_ups import follow_up
from portal.db.prepared import AnyRow, Slot
from portal.db.turns import update_each
from portal.refs import Kind
from portal.stored_text import Stored
from tasks import blocked_reasons, moves, privacy
from tasks.hooks import task_ended
from tasks.models import Dependency, Remark, Task, TaskStatus
from tasks.models.tasks import UNFINISHED, board_topic
from tasks.moves import Move
from tasks.services.lifecycle import announce
from tasks.services.locks import lock_tasks
from tasks.services.steps import add_remark, make_move, mark_claim_lost, record_move, strand
from tasks.services.subtasks import note_end_of_step, unfinished_steps


def close(actor: Actor, task: Task, move: Move, *, words: str) -> None:
    make_move(actor, task, move, words=words)
    follow_closing(actor, task)


def follow_closing(actor: Actor, task: Task) -> None:
    if _is_awaited(task=task.pk):
        _count_again(SYSTEM, list(_waiting_on([task.pk])))
    note_end_of_step(task)
    task_ended(actor=actor, task=task)


@follow_up("count what tasks wait on")
def _count_again(actor: Actor, task_ids: Sequence[int]) -> None:
    """Until its turn comes, a task only waits a little longer. An edit may have counted for it meanwhile."""
    dependents = lock_tasks(task_ids)
    unmet = Dependency.objects.filter(task__in=task_ids).exclude(needs__status=TaskStatus.CLOSED)
    counts = Counter(unmet.values_list("task_id", flat=True))
    for dependent in dependents:
        if dependent.waiting_on != counts[dependent.pk]:
            dependent.waiting_on = counts[dependent.pk]
            dependent.save(update_fields=["waiting_on"])
            if dependent.is_ready:
                make_move(actor, dependent, moves.BECOME_READY)
                wakeups.publish(board_topic(dependent.project_id))


def cancel(actor: Actor, task: Task, move: Move, *, field: str, words: str) -> None:
    add_remark(actor, task, move, field, words)
    mark_claim_lost(task)
    make_move(actor, task, move, words=words)
    # Those that someone is working on go first.
    steps = [step.pk for step in sorted(unfinished_steps(task), key=lambda step: step.worker_id is None)]
    _cancel_steps(actor, steps)
    # Any that are left for a later turn are in no queue, and `require_plan_goes_on` refuses their moves.
    update_each(Task.objects.filter(status__in=UNFINISHED), steps, plan_unapproved=True)
    # Only now, or a step that waits on another would be blocked just before it is cancelled.
    _follow_cancelling(actor, [task.pk, *steps], explained=task.pk, verb=move.verb)
    note_end_of_step(task)
    task_ended(actor=actor, task=task)


@follow_up("cancel steps")
def _cancel_steps(actor: Actor, task_ids: Sequence[int]) -> None:
    steps, by = lock_tasks(task_ids), privacy.as_known_on(actor, task_ids)
    for step in steps:
        if not step.is_finished:
            mark_claim_lost(step)
            record_move(by[step.pk], step, moves.CANCEL)
            # Without the parent's number or the actor's words: a step has readers who do not see its parent.
            announce(by[step.pk], step, moves.CANCEL.event, fact="The task that it is a step of was cancelled.")
            task_ended(actor=by[step.pk], task=step)


@follow_up("find what waits on cancelled tasks", weight=lambda pk: 0.01)
def _follow_cancelling(actor: Actor, task_ids: Sequence[int], *, explained: int, verb: str) -> None:
    """`explained` is the task that the actor named, and on which the actor's words are kept."""
    _strand_dependents(actor, list(_waiting_on(task_ids).items()), explained=explained, verb=verb)


@follow_up("block the dependents of cancelled tasks")
def _strand_dependents(actor: Actor, waiting: Sequence[tuple[int, list[int]]], *, explained: int, verb: str) -> None:
    """Until its turn comes, a task cannot be claimed, because it still waits."""
    dependents, awaited = lock_tasks([pk for pk, _needs in waiting]), dict(waiting)
    # A step whose own turn failed is yet to be cancelled, and nothing would come back for its dependents.
    links = Dependency.objects.filter(task__in=awaited).exclude(needs__status=TaskStatus.CLOSED)
    still = set(links.values_list("task_id", "needs_id"))
    said = Remark.objects.filter(task=explained, action=verb).select_related("task").last()
    quoting = privacy.may_be_quoted_on(said.task, awaited) if said else set()
    for dependent in dependents:
        needs = [pk for pk in awaited[dependent.pk] if (dependent.pk, pk) in still]
        reasons = [blocked_reasons.DEPENDENCY_CANCELLED(ref=Kind.TASK.ref(pk)) for pk in needs]
        if (new := [one for one in reasons if one not in dependent.blocked_reasons]) and not dependent.is_finished:
            why = said.text if said and explained in needs and dependent.pk in quoting else ""
            add_remark(actor, dependent, moves.STRAND, "reason", why)
            strand(dependent, *new, words=why, speaker=actor)


def untold_cancellations(task: Task) -> dict[int, Stored]:
    """The cancelled tasks that it waits on and has yet to be blocked for, each with that reason."""
    if not follow_ups.are_under_way():
        return {}
    cancelled = task.dependencies.filter(needs__status=TaskStatus.CANCELLED).values_list("needs", flat=True)
    reasons = {pk: blocked_reasons.DEPENDENCY_CANCELLED(ref=Kind.TASK.ref(pk)) for pk in sorted(cancelled)}
    return {pk: reason for pk, reason in reasons.items() if reason not in task.blocked_reasons}


@AnyRow
def _is_awaited() -> QuerySet[Dependency]:
    return Dependency.objects.filter(needs=Slot("task"))


def _waiting_on(task_ids: Sequence[int]) -> dict[int, list[int]]:
    """Each unfinished task that waits on any of these, with the ids of those that it waits on."""
    needs = defaultdict(list)
    links = Dependency.objects.filter(needs__in=task_ids).order_by("task_id", "needs_id")
    for pk, status, needed in links.values_list("task_id", "task__status", "needs_id"):
        if status in UNFINISHED:
            needs[pk].append(needed)
    return needs
