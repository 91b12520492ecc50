"""What the end of a task does to those that wait on it, to its steps and to its parent."""

from collections import defaultdict

from portal.actors import SYSTEM, Actor
from portal.db import wakeups
from portal.refs import Kind
from tasks import blocked_reasons, moves, privacy
from tasks.hooks import task_ended
from tasks.models import Dependency, Task
from tasks.models.tasks import UNFINISHED, board_topic
from tasks.moves import Move
from tasks.services.lifecycle import announce
from tasks.services.locks import lock_tasks
from tasks.services.steps import add_remark, make_move, mark_claim_lost, record_move, strand
from tasks.services.subtasks import lock_unfinished_steps, note_end_of_step


def close(actor: Actor, task: Task, move: Move, *, words: str) -> None:
    make_move(actor, task, move, words=words)
    follow_closing(actor, task)


def follow_closing(actor: Actor, task: Task) -> None:
    for dependent, _needs in _lock_dependents([task]):
        dependent.waiting_on -= 1
        dependent.save(update_fields=["waiting_on"])
        if dependent.is_ready:
            make_move(SYSTEM, dependent, moves.BECOME_READY)
            wakeups.publish(board_topic(dependent.project_id))
    note_end_of_step(task)
    task_ended(actor=actor, task=task)


def cancel(actor: Actor, task: Task, move: Move, *, field: str, words: str) -> None:
    add_remark(actor, task, move, field, words)
    mark_claim_lost(task)
    make_move(actor, task, move, words=words)
    steps = lock_unfinished_steps(task)
    by = {task.pk: actor} | privacy.as_known_on(actor, [step.pk for step in steps])
    for step in steps:
        mark_claim_lost(step)
        record_move(by[step.pk], step, moves.CANCEL)
        # Without the parent's number or the actor's words: a step has readers who do not see its parent.
        announce(by[step.pk], step, moves.CANCEL.event, fact="The task that it is a step of was cancelled.")
    # Only now, or a step that waits on another would be blocked just before it is cancelled.
    dependents = _lock_dependents([task, *steps])
    direct = [dependent.pk for dependent, needs in dependents if task.pk in needs]
    quoting = privacy.may_be_quoted_on(task, direct) if direct and words else set()
    for dependent, needs in dependents:
        why = words if dependent.pk in quoting else ""
        add_remark(actor, dependent, moves.STRAND, field, why)
        reasons = [blocked_reasons.DEPENDENCY_CANCELLED(ref=Kind.TASK.ref(pk)) for pk in needs]
        strand(dependent, *reasons, words=why, speaker=actor)
    note_end_of_step(task)
    for ended in (task, *steps):
        task_ended(actor=by[ended.pk], task=ended)


def _lock_dependents(tasks: list[Task]) -> list[tuple[Task, list[int]]]:
    """Each unfinished task that waits on any of these, with the ids of those that it waits on."""
    needs = defaultdict(list)
    links = Dependency.objects.filter(needs__in=tasks).order_by("needs_id")
    for pk, status, needed in links.values_list("task_id", "task__status", "needs_id"):
        if status in UNFINISHED:
            needs[pk].append(needed)
    return [(dependent, needs[dependent.pk]) for dependent in lock_tasks(list(needs))]
