from collections.abc import Iterator

from django.utils.translation import ngettext

from portal.selectors.digest import Line, Period, Topic
from tasks.models import Task, TaskStatus


def closed_tasks(period: Period) -> Iterator[Line]:
    """A finished task never moves again, so its last move is when it ended."""
    closed = Task.objects.filter(status=TaskStatus.CLOSED)
    if count := period.rows(closed, "project", "origin", at="moved_at").count():
        text = ngettext("%(count)d task", "%(count)d tasks", count) % {"count": count}
        yield Line(Topic.FINISHED, text, period.link("/admin/tasks/task/all/", status=TaskStatus.CLOSED))
