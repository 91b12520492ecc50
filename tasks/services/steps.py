"""The steps that the board's services share. Each runs inside its caller's transaction."""

from portal import limits
from portal.actors import SYSTEM, Actor
from portal.db import wakeups
from portal.services import audit
from portal.stored_text import Stored, in_english
from portal.text.checks import require_text
from tasks import blocked_reasons, moves
from tasks.errors import wrong_status
from tasks.hooks import claim_lost
from tasks.models import LostClaim, Remark, Task, TaskStatus
from tasks.models.tasks import board_topic, landing_topic, review_topic
from tasks.moves import Move
from tasks.services.lifecycle import alert, announce
from tasks.services.task_paths import follow_move


def require_status_for(move: Move, task: Task) -> None:
    if task.status not in move.sources:
        raise wrong_status(task)


def make_move(actor: Actor, task: Task, move: Move, *, words: str = "", **detail: object) -> None:
    """Save and record the move, then announce its event. `words` are the actor's, and the letters quote them."""
    record_move(actor, task, move, **detail)
    if move.event:
        announce(actor, task, move.event, words=words)


def record_move(actor: Actor, task: Task, move: Move, to: TaskStatus | None = None, /, **detail: object) -> None:
    """For a service that announces the move itself. `to` chooses among the move's targets."""
    if not move.targets:
        audit.record(actor=actor, verb=move.verb, subject=task, **detail)
        return
    frees_a_place = task.status == TaskStatus.IN_PROGRESS and task.project.max_active_tasks is not None
    loser = task.worker if (task.holder or task.lapsed) and actor.role != task.worker else None
    was = task.status
    set_status(task, move, to)
    task.save_state()
    follow_move(task, was)
    audit.record(actor=actor, verb=move.verb, subject=task, **detail)
    if loser:
        LostClaim.objects.create(task=task, role=loser, attempt=task.attempt, cause=move.verb)
        claim_lost(actor=actor, task=task)
    if task.is_ready or frees_a_place:
        wakeups.publish(board_topic(task.project_id))
    if task.is_finished and task.worker_id and move is not moves.COMPLETE:  # Its worktree can go, and no run says so.
        wakeups.publish(landing_topic(task.worker_id))
    wake_reviewer(task)
    if task.status == TaskStatus.PROPOSED:
        alert(actor, task, "proposed")


def set_status(task: Task, move: Move, to: TaskStatus | None = None) -> None:
    """The only way that a status changes, so that none changes outside the table. The caller saves."""
    to = to or move.targets[0]
    if task.status not in move.sources or to not in move.targets or to == task.status:
        raise ValueError(f"{task.ref} cannot be {move.verb} from {task.status} to {to}")
    task.enter(to)


def wake_reviewer(task: Task) -> None:
    if task.is_under_review:
        for role_id in filter(None, [task.commissioner_id, task.reviewer_id]):
            wakeups.publish(review_topic(role_id))


def mark_claim_lost(task: Task) -> None:
    """Call it before a move that its holder, if it has one, did not ask for."""
    if task.status == TaskStatus.IN_PROGRESS:
        task.lost_attempt = task.lost_attempt or task.attempt


def add_remark(actor: Actor, task: Task, move: Move, field: str, text: str, *, required: bool = False) -> None:
    require_text(field, text, limit=limits.FEEDBACK_CHARS, blank=not required)
    if text.strip():
        Remark.objects.create(
            task=task, action=move.verb, author=actor.role, person=actor.user, attempt=task.attempt, text=text
        )


def strand(task: Task, *reasons: Stored, words: str = "", speaker: Actor | None = None) -> None:
    """The portal blocks a task that cannot go on. One that is blocked already gains the further reason."""
    if task.status == TaskStatus.BLOCKED:
        audit.record(actor=SYSTEM, verb=moves.STRAND.verb, subject=task)
    else:
        mark_claim_lost(task)
        record_move(SYSTEM, task, moves.STRAND)
    still_true = [one for one in task.blocked_reasons if one["code"] not in blocked_reasons.CAUSE_GONE]
    task.blocked_reasons = [*still_true, *reasons]
    task.save(update_fields=["blocked_reasons"])
    announce(SYSTEM, task, moves.STRAND.event, fact=in_english(reasons), words=words, speaker=speaker)
