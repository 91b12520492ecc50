"""Who approves a proposed task, and which confirmations open it when they are approved."""

from collections.abc import Sequence

from django.db.models import F, Q, QuerySet

from messaging.models import Confirmation
from portal.actors import Actor
from portal.selectors.book import responsible_for
from tasks.models import ApprovalRequest, Task, TaskStatus
from tasks.models.tasks import UNFINISHED


def _raised_for(actor: Actor) -> Q:
    """The tasks whose `approving_project` this person answers for."""
    raised_at_home = Q(escalated_by_origin=False) & responsible_for(actor, "project")
    return raised_at_home | (Q(escalated_by_origin=True) & responsible_for(actor, "origin"))


def may_approve(actor: Actor, task: Task) -> bool:
    return Task.objects.filter(_raised_for(actor), pk=task.pk).exists()


def proposed_to(actor: Actor) -> QuerySet[Task]:
    return Task.objects.filter(_raised_for(actor), status=TaskStatus.PROPOSED)


def at_stake(confirmations: Sequence[Confirmation]) -> set[int]:
    """The ids of those whose task still awaits approval, worded as it was when they were asked."""
    requests = ApprovalRequest.objects.filter(
        Q(task__escalated_by_origin=False, task__project=F("confirmation__project"))
        | Q(task__escalated_by_origin=True, task__origin=F("confirmation__project")),
        pk__in=[one.pk for one in confirmations if one.task_id],
        task__revision=F("revision"),
        task__escalation=True,
        task__approved_by=None,
        task__status__in=UNFINISHED,
    )
    return set(requests.values_list("pk", flat=True))


def opened_by(confirmations: Sequence[Confirmation]) -> set[int]:
    return at_stake([one for one in confirmations if one.is_pending])
