"""The board in columns. Each costs a fixed number of queries, however many tasks it has."""

from dataclasses import dataclass

from django.db.models import QuerySet

from portal.actors import Actor
from tasks.models import Task, TaskStatus
from tasks.selectors.progress import load_progress

CARDS = 20
_MOST_COUNTED = 999
_ORDER = {
    TaskStatus.PROPOSED: ("priority", "id"),
    TaskStatus.OPEN: ("priority", "id"),
    TaskStatus.IN_PROGRESS: ("priority", "id"),
    TaskStatus.BLOCKED: ("priority", "id"),
    TaskStatus.SUBMITTED: ("priority", "id"),
    TaskStatus.CLOSED: ("-moved_at",),
}


@dataclass(frozen=True)
class Column:
    status: TaskStatus
    cards: list[Task]
    count: str
    has_more: bool


def columns_of(actor: Actor, tasks: QuerySet[Task]) -> list[Column]:
    columns = []
    for status, order in _ORDER.items():
        here = tasks.filter(status=status)
        cards = list(here.defer("description", "done_when").order_by(*order)[:CARDS])
        count = len(cards) if len(cards) < CARDS else here.values("pk")[: _MOST_COUNTED + 1].count()
        if cards or status != TaskStatus.PROPOSED:
            shown = f"{_MOST_COUNTED}+" if count > _MOST_COUNTED else str(count)
            columns.append(Column(status, cards, shown, count > CARDS))
    load_progress(actor, [card for column in columns for card in column.cards])
    return columns
