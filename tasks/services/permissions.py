"""Who may make a move: the `by` column of the table of moves, enforced."""

from portal import limits
from portal.actors import Actor
from portal.errors import Forbidden, HubOnly, PersonRequired, StaleClaim
from portal.models import Role
from portal.services.contact import may_commission, require_may_reach
from portal.services.leases import require_latest_attempt
from tasks.errors import RunnerOnly, not_holder, wrong_status
from tasks.models import Report, ReportKind, Review, Task, TaskStatus
from tasks.moves import CANCEL, By, Move
from tasks.selectors.tasks import reviewing_role
from tasks.services.escalations import require_may_approve
from tasks.services.locks import lock_task


def lock_for(move: Move, actor: Actor, task_id: int, *, attempt: int | None = None) -> Task:
    """Lock the task, and refuse an actor who may not make this move. `attempt` is a holder's proof of its claim."""
    task = lock_task(actor, task_id)
    require_may_make(move, actor, task, attempt=attempt)
    return task


def require_may_make(move: Move, actor: Actor, task: Task, *, attempt: int | None = None) -> None:
    match move.by:
        case By.ROLE:
            actor.require_role()
        case By.PERSON:
            actor.require_person()
        case By.APPROVER:
            actor.require_person()
            if task.escalation:
                require_may_approve(actor, task)
        case By.HOLDER:
            _require_latest_claim(actor, task, attempt)
        case By.RUNNER:
            actor.require_role()
            if actor.token and actor.token.parent_id:
                raise RunnerOnly("Only the runner reports a change or a landing. Complete the task and end your turn.")
        case By.REVIEWER:
            _require_reviewer(actor, task)
        case By.COMMISSIONER:
            _require_commissioner_or_lead(actor, task)
        case By.PORTAL if actor.role or actor.user:
            raise Forbidden("Only the portal does this.")
    if move.by != By.RUNNER and move is not CANCEL:  # A runner reports what has already happened.
        require_plan_goes_on(task)


def require_plan_goes_on(task: Task) -> None:
    """The steps of a large plan are cancelled in turns. Those that are still to come count as cancelled already."""
    if task.plan_unapproved and not task.is_finished:
        above = ("__".join(["parent"] * depth) + "__status" for depth in range(1, limits.PLAN_DEPTH))
        if TaskStatus.CANCELLED in Task.objects.values_list(*above).get(pk=task.pk):
            raise wrong_status(Task(pk=task.pk, status=TaskStatus.CANCELLED))


def own_completion(actor: Actor, task: Task, attempt: int) -> Report:
    """A runner speaks only for the attempts of its own role."""
    own = task.reports.filter(author=actor.require_role())
    if report := own.filter(attempt=attempt, kind=ReportKind.COMPLETION).first():
        return report
    if own.exists():
        raise StaleClaim(f"You did not hand in attempt {attempt} of {task.ref}.")
    raise not_holder(task)


def require_not_member(actor: Actor) -> None:
    if actor.role and not may_commission(actor.role):
        hub = actor.role.project.lead.address
        raise HubOnly(f"In a hub team only the hub gives out and steers tasks. Write to {hub}.", hub=hub)


def require_holds_or_steers(actor: Actor, task: Task) -> None:
    if (role := actor.role) and role != task.holder:
        if not _steers(role, task):
            raise Forbidden(
                f"Only the holder of {task.ref}, its commissioner, {task.project.lead.address} or a person adds steps "
                "to it. Claim it first, or write to one of them."
            )
        if taker := task.holder or task.assignee:
            require_may_reach(role, taker)


def _steers(role: Role, task: Task) -> bool:
    return role == task.commissioner or (role.is_lead and role.project_id == task.project_id)


def _require_latest_claim(actor: Actor, task: Task, attempt: int | None) -> None:
    """The caller made the task's latest claim, which may since have ended."""
    if actor.role is None or task.worker != actor.role:
        if actor.role and not task.is_card and 0 < (attempt or 0) < task.attempt:
            raise StaleClaim(f"Attempt {attempt} is not the latest claim on {task.ref}. Stop working on it.")
        raise not_holder(task)
    require_latest_attempt(task, attempt)


def _require_reviewer(actor: Actor, task: Task) -> None:
    if actor.role:
        handed_in = task.status == TaskStatus.SUBMITTED
        reviewer = reviewing_role(task) if handed_in else None
        if actor.role not in ([reviewer] if reviewer else [task.commissioner, task.reviewer]):
            raise Forbidden(f"Only the reviewer of {task.ref} or a person accepts or returns it.")
        if task.review == Review.HUMAN or task.worker == actor.role or (handed_in and not reviewer):
            raise PersonRequired(f"A person reviews {task.ref}, and finds it in their queue. Wait for their decision.")


def _require_commissioner_or_lead(actor: Actor, task: Task) -> None:
    if role := actor.role:
        require_not_member(actor)
        if not _steers(role, task):
            raise Forbidden(
                f"Only the commissioner of {task.ref}, {task.project.lead.address} or a person can do this. "
                "Write to one of them."
            )
