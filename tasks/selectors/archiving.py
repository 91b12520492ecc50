from collections.abc import Collection

from django.db.models import Q, QuerySet

from portal.models import Role
from tasks import moves
from tasks.models import Task, TaskStatus


def tasks_resting_on(roles: Collection[Role], project_ids: Collection[int]) -> QuerySet[Task]:
    """Those that cannot go on once these roles and projects are archived."""
    theirs = Q(assignee__in=roles) | Q(worker__in=roles, status=TaskStatus.IN_PROGRESS) | Q(project__in=project_ids)
    return Task.objects.filter(theirs, status__in=moves.STRAND.sources)
