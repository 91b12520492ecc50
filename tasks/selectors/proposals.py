"""Which confirmations open a proposed task when they are approved."""

from collections.abc import Sequence

from django.db.models import F

from messaging.models import Confirmation
from tasks.models import ApprovalRequest
from tasks.models.tasks import UNFINISHED


def at_stake(confirmations: Sequence[Confirmation]) -> set[int]:
    """The ids of those whose task still awaits approval, worded as it was when they were asked."""
    requests = ApprovalRequest.objects.filter(
        pk__in=[one.pk for one in confirmations if one.task_id],
        task__revision=F("revision"),
        task__escalation=True,
        task__approved_by=None,
        task__status__in=UNFINISHED,
    )
    return set(requests.values_list("pk", flat=True))


def opened_by(confirmations: Sequence[Confirmation]) -> set[int]:
    return at_stake([one for one in confirmations if one.is_pending])
