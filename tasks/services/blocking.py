"""A blocked task stays so until someone unblocks it, but the reason that it gives is always true."""

from portal.refs import Kind
from portal.stored_text import Stored
from tasks import blocked_reasons
from tasks.models import Task
from tasks.services.decisions import why_nobody_can_do


def true_reasons(task: Task, *, if_none: Stored) -> list[Stored]:
    """`if_none` is what to say when the last of the portal's reasons has gone."""
    had, gone = task.blocked_reasons, blocked_reasons.CAUSE_GONE
    awaited = {Kind.TASK.ref(pk) for pk in task.dependencies.values_list("needs", flat=True)}
    dropped = [one for one in had if _is_a_dependency(one) and one["values"]["ref"] not in awaited]
    of_archives = [one for one in had if one["code"] in blocked_reasons.OF_ARCHIVES]
    kept = [one for one in had if one not in dropped + of_archives and one["code"] not in gone]
    if reason := why_nobody_can_do(task):
        return [*kept, reason]
    if len(kept + dropped) < len(had) and not task.assignee and task.worker and task.worker.archived:
        return [*kept, blocked_reasons.HOLDER_ARCHIVED(role=task.worker)]
    return kept or ([if_none] if dropped or of_archives else had)


def _is_a_dependency(reason: Stored) -> bool:
    return reason["code"] == blocked_reasons.DEPENDENCY_CANCELLED.code
