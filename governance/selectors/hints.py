"""The part of memory that goes with a task when it changes hands."""

from django.db.models import QuerySet

from governance.models import Memory, MemoryClass, Status
from governance.selectors.memory import not_stale
from portal.db.prepared import AnyRow, Slot
from tasks.hooks import Hint
from tasks.models import Task

_LOOKED_AT = 200


@AnyRow
def has_buffer() -> QuerySet[Memory]:
    return Memory.objects.filter(task=Slot("task"), memory_class=MemoryClass.BUFFER, status=Status.IN_FORCE)


def hints_for(task: Task) -> list[Hint]:
    if not has_buffer(task=task.pk):
        return []
    buffer = Memory.objects.filter(not_stale(), task=task, memory_class=MemoryClass.BUFFER, status=Status.IN_FORCE)
    newest = buffer.exclude(author=None).select_related("author__project").order_by("-pk")[:_LOOKED_AT]
    return [Hint(entry.author, entry.text, entry.created_at) for entry in reversed(newest) if entry.author]
