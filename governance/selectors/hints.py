"""The part of memory that goes with a task when it changes hands."""

from governance.models import Memory, MemoryClass, Status
from governance.selectors.memory import not_stale
from tasks.hooks import Hint
from tasks.models import Task

_LOOKED_AT = 200


def hints_for(task: Task) -> list[Hint]:
    buffer = Memory.objects.filter(not_stale(), task=task, memory_class=MemoryClass.BUFFER, status=Status.IN_FORCE)
    newest = buffer.exclude(author=None).select_related("author__project").order_by("-pk")[:_LOOKED_AT]
    return [Hint(entry.author, entry.text, entry.created_at) for entry in reversed(newest) if entry.author]
