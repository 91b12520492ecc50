"""The rules between a task and its steps. Callers hold the board's lock."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from portal import limits
from portal.actors import SYSTEM, Actor
from portal.db import wakeups
from portal.db.follow_ups import follow_up
from portal.db.prepared import AnyRow, Slot
from portal.db.turns import update_each
from portal.errors import Invalid, NotFound
from portal.refs import Kind
from tasks import moves
from tasks.errors import OpenSubtasks, wrong_status
from tasks.models import Task, TaskStatus
from tasks.models.tasks import UNFINISHED, board_topic
from tasks.selectors.tasks import get_task, tasks_visible_to
from tasks.services.claims import start_lease
from tasks.services.locks import lock_tasks
from tasks.services.permissions import require_holds_or_steers, require_plan_goes_on
from tasks.services.steps import make_move


@AnyRow
def _has_unfinished_steps() -> QuerySet[Task]:
    return Task.objects.filter(parent=Slot("task"), status__in=UNFINISHED)


def lock_parent(actor: Actor, task_id: int) -> Task:
    """The task, if the actor may add a step to it now."""
    try:
        parent = get_task(actor, task_id, lock=True)
    except NotFound as missing:
        raise Invalid.field("parent", missing.detail) from None
    require_holds_or_steers(actor, parent)
    require_plan_goes_on(parent)
    if parent.is_finished or parent.status == TaskStatus.SUBMITTED:
        raise wrong_status(parent, _("Work that is handed in or finished takes no more steps."))
    ancestor_at_the_limit = "__".join(["parent"] * (limits.PLAN_DEPTH - 1))
    if parent.parent_id and Task.objects.filter(pk=parent.pk, **{f"{ancestor_at_the_limit}__isnull": False}).exists():
        message = _("A plan is at most %(limit)s tasks deep. Add this step beside %(ref)s, not under it.")
        raise Invalid.field("parent", message % {"limit": limits.PLAN_DEPTH, "ref": parent.ref})
    if parent.subtasks.count() >= limits.STEPS_OF_A_TASK:
        message = _("A task has at most %(limit)s steps, finished ones included. Add this one to another task.")
        raise Invalid.field("parent", message % {"limit": limits.STEPS_OF_A_TASK})
    return parent


def require_steps_ended(actor: Actor, task: Task) -> None:
    if _has_unfinished_steps(task=task.pk):
        known = tasks_visible_to(actor).filter(parent=task, status__in=UNFINISHED).order_by("pk")
        ids = list(known.values_list("pk", flat=True)[: limits.PLAN_STEPS])
        named = f": {', '.join(map(Kind.TASK.ref, ids))}" if ids else ""
        raise OpenSubtasks(
            f"{task.ref} has unfinished steps{named}. Its holder gets a letter when the last one ends. "
            "Complete it then.",
            subtasks=ids,
        )


def unfinished_steps(task: Task) -> list[Task]:
    """At every depth, each after its parent. There may be thousands, so only a few of their fields are read."""
    rows = Task.objects.filter(status__in=UNFINISHED).order_by("pk")
    fields = ("parent", "worker", "escalation", "approved_by", "plan_unapproved")
    found: list[Task] = []
    level = rows.filter(parent=task)
    while steps := list(level.only(*fields)):
        found += steps
        level = rows.filter(parent__in=level.values("pk"))
    return found


def pass_approval_down(task: Task) -> None:
    """Call it when the task has come to need approval, or no longer does. Steps in progress go on."""
    by_id: dict[int | None, Task] = {task.pk: task}
    changed: dict[bool, list[int]] = {True: [], False: []}
    for step in unfinished_steps(task):
        by_id[step.pk] = step
        if step.plan_unapproved != (held_back := by_id[step.parent_id].holds_back_its_steps):
            step.plan_unapproved = held_back
            changed[held_back].append(step.pk)
    for held_back, pks in changed.items():
        update_each(Task.objects.all(), pks, plan_unapproved=held_back)
    _offer_steps(SYSTEM, changed[False])


@follow_up("offer approved steps")
def _offer_steps(actor: Actor, task_ids: Sequence[int]) -> None:
    for step in lock_tasks(task_ids):
        if step.is_ready:
            make_move(actor, step, moves.APPROVE_PLAN)
            wakeups.publish(board_topic(step.project_id))


def note_end_of_step(step: Task) -> None:
    if step.parent_id is None or _has_unfinished_steps(task=step.parent_id):
        return
    [parent] = lock_tasks([step.parent_id])
    if parent.holder:
        start_lease(parent, parent.lease_seconds)
        parent.save(update_fields=["lease_expires_at"])
    make_move(SYSTEM, parent, moves.END_STEPS)
