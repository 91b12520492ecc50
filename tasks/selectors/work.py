"""The board's part of `GET /me/work`."""

from portal.models import Role
from portal.refs import Kind
from portal.selectors.work import Work
from tasks.models import Task
from tasks.models.tasks import board_topic, review_topic
from tasks.selectors.tasks import awaits_review_by, has_room, ready_queues

_ORDER = ("priority", "id")


def tasks_to_claim(role: Role) -> Work:
    queues = ready_queues(role) if has_room(role.project) else []
    return Work("tasks", Kind.TASK, board_topic(role.project_id), queues, _ORDER)


def tasks_to_review(role: Role) -> Work:
    queue = Task.objects.filter(awaits_review_by(role)).order_by(*_ORDER)
    return Work("reviews", Kind.TASK, review_topic(role.pk), [queue], _ORDER)
