"""What a runner reports of its attempt to land a change."""

from portal import limits
from portal.actors import SYSTEM, Actor
from portal.db import wakeups
from portal.db.transactions import write_transaction
from portal.errors import Invalid
from tasks import blocked_reasons, moves
from tasks.errors import WrongCommit, wrong_status
from tasks.models import Report, Task
from tasks.models.changes import Landing
from tasks.models.tasks import landing_topic
from tasks.services import endings, steps
from tasks.services.decisions import why_nobody_can_do
from tasks.services.lifecycle import alert, announce
from tasks.services.permissions import lock_for, own_completion
from tasks.services.revoked_approvals import unapprove_if_revoked

WAITING = "waiting"
_NO_CAUSE = "The runner gave no cause."
# What the agent is told of each failure, before the runner's output.
FAILURES: dict[str, str] = {
    Landing.CONFLICT: "The change conflicts with {base}. Merge {base} into your branch, resolve the conflict, "
    "and complete the task again.",
    Landing.CHECK_FAILED: "The check failed on the change merged into {base}. Merge {base} into your branch, "
    "make the check pass, and complete the task again.",
    Landing.MISMATCH: "The change that was handed in does not match the repository. Complete the task again.",
}
OUTCOMES = [Landing.LANDED.value, *map(str, FAILURES), WAITING]


def land_task(
    *, actor: Actor, task_id: int, attempt: int, commit: str, outcome: str, landed_commit: str = "", output: str = ""
) -> Task:
    if outcome == Landing.LANDED and not landed_commit:
        raise Invalid.field("landed_commit", "Say which commit the base was moved to.")
    if outcome != WAITING and not commit:
        raise Invalid.field("commit", "Say which commit was reviewed.")
    task, in_time = _record(actor, task_id, attempt, commit, outcome, landed_commit, _shortened(output))
    if not in_time:  # Raised after the commit, so that a late landing stays on record.
        raise wrong_status(task, "It does not wait for this change to land.")
    return task


@write_transaction
def _record(
    actor: Actor, task_id: int, attempt: int, commit: str, outcome: str, landed_commit: str, output: str
) -> tuple[Task, bool]:
    task = lock_for(moves.LAND, actor, task_id)
    report = own_completion(actor, task, attempt)
    if not commit and task.change_pending and attempt == task.attempt:
        hold_up(actor, task, output.strip() or _NO_CAUSE)
        return task, True
    if report.change is None or report.change.commit != commit:
        raise WrongCommit(f"Attempt {attempt} of {task.ref} did not hand in {commit}. Only the reviewed commit lands.")
    if report.landing == outcome:  # A repeat is harmless.
        return task, True
    in_time = task.landing and attempt == task.attempt
    if outcome == Landing.LANDED and report.landing not in ("", Landing.EXPECTED, Landing.LANDED_LATE):
        _land(actor, task, report, landed_commit, in_time=in_time)
    elif in_time and outcome == WAITING:
        hold_up(actor, task, output.strip() or _NO_CAUSE)
    elif in_time:
        _send_back(actor, task, report, outcome, FAILURES[outcome].format(base=report.change.base), output)
        unapprove_if_revoked(task)
    return task, in_time


def _land(actor: Actor, task: Task, report: Report, landed_commit: str, *, in_time: bool) -> None:
    task.landed_commit, report.landing = landed_commit, Landing.LANDED if in_time else Landing.LANDED_LATE
    task.save(update_fields=["landed_commit"])
    report.save(update_fields=["landing"])
    move = moves.LAND if in_time else moves.LAND_LATE
    steps.record_move(actor, task, move, commit=landed_commit)
    # In the portal's name: the runner has its agent's address, and nobody is told of their own action.
    announce(SYSTEM, task, move.event, fact=f"Its change landed as {landed_commit}.")
    if in_time:
        endings.follow_closing(actor, task)


def hold_up(actor: Actor, task: Task, cause: str) -> None:
    """An empty cause lifts it. A runner keeps trying, so only its first report is news."""
    is_news, task.landing_waits_for = not task.landing_waits_for, cause
    task.save(update_fields=["landing_waits_for"])
    if not cause and task.worker_id:
        wakeups.publish(landing_topic(task.worker_id))
    elif is_news:
        steps.record_move(actor, task, moves.WAIT_TO_LAND)
        alert(SYSTEM, task, "landing_waits")


def _send_back(actor: Actor, task: Task, report: Report, outcome: str, advice: str, output: str) -> None:
    report.landing = outcome
    report.save(update_fields=["landing"])
    steps.add_remark(actor, task, moves.FAIL_TO_LAND, "output", f"{advice}\n\n{output}".strip())
    task.assignee, task.landing_failures = task.worker, task.landing_failures + 1
    if task.landing_failures >= limits.LANDING_FAILURES:
        steps.record_move(actor, task, moves.GIVE_UP_LANDING, outcome=outcome)
        task.parked, task.blocked_reasons = True, [blocked_reasons.DOES_NOT_LAND(count=task.landing_failures)]
        task.save(update_fields=["parked", "blocked_reasons"])
        announce(SYSTEM, task, moves.GIVE_UP_LANDING.event, fact=task.blocked_reason)
        alert(SYSTEM, task, "does_not_land")
        return
    steps.record_move(actor, task, moves.FAIL_TO_LAND, outcome=outcome)
    announce(SYSTEM, task, moves.FAIL_TO_LAND.event, fact=f"Its change did not land ({outcome}).")
    if reason := why_nobody_can_do(task):
        steps.strand(task, reason)


def _shortened(output: str) -> str:
    """Its start names what was run, and its end has the failure."""
    start, end = limits.LANDING_OUTPUT_CHARS // 4, limits.LANDING_OUTPUT_CHARS * 3 // 4
    return output if len(output) <= start + end else f"{output[:start]}\n[…]\n{output[-end:]}"
