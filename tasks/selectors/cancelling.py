from django.db.models import QuerySet

from tasks.models import Dependency, Task
from tasks.models.tasks import UNFINISHED


def reach_of_cancelling(task: Task) -> tuple[QuerySet[Task], QuerySet[Task]]:
    """The steps that would be cancelled with it, at every depth, and the other tasks that would be blocked."""
    unfinished = Task.objects.filter(status__in=UNFINISHED)
    ended, level = [task.pk], [task.pk]
    while level := list(unfinished.filter(parent__in=level).values_list("pk", flat=True)):
        ended += level
    waiting = Dependency.objects.filter(needs__in=ended).values("task")
    return unfinished.filter(pk__in=ended[1:]), unfinished.filter(pk__in=waiting).exclude(pk__in=ended)
