"""What a person does to an entry in force: replacing, retiring, restoring, erasing, and settling a conflict."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from governance.api.shapes import MemoryDetailSerializer, MemorySerializer, MemoryText, PlainMemory, TakenAwaySerializer
from governance.models import Memory, MemoryConflict
from governance.selectors.conflicts import conflicts_for
from governance.selectors.memory import with_its_past
from governance.services import erasing, retiring, review
from portal import limits
from portal.api.lists import Filters
from portal.api.serializers import Input, Output, Ref
from portal.api.views import ApiView, operation
from portal.db.erasing import Sweep
from portal.refs import Kind


class Replacement(Input):
    text = MemoryText()


class Retirement(Input):
    copies = serializers.ListField(
        child=Ref(Kind.MEMORY), max_length=limits.MEMORY_COPIES, required=False, help_text="Those to retire with it."
    )


class Settlement(Input):
    other = Ref(Kind.MEMORY, help_text="The entry that it is in conflict with.")
    keep_both = serializers.BooleanField(required=False, help_text="Otherwise `other` is retired.")


class MemoryConflictSerializer(Output):
    older = PlainMemory()
    newer = PlainMemory()
    created_at = serializers.DateTimeField()


class ReplaceMemory(ApiView):
    @operation("replace_memory", who="person", takes=Replacement, gives=MemoryDetailSerializer)
    def post(self, memory_id: int, text: str) -> Memory:
        """Put your text in its place, with its class, scope and key. Answers with the new entry."""
        return with_its_past(self.actor, review.replace(actor=self.actor, memory_id=memory_id, text=text))


class RetireMemory(ApiView):
    @operation("retire_memory", who="person", takes=Retirement, gives=TakenAwaySerializer)
    def post(self, memory_id: int, copies: Sequence[int] = ()) -> Memory:
        """Take an entry out of force. Its history stays. To retire the answer's `copies` too, ask again with them."""
        return retiring.retire(actor=self.actor, memory_id=memory_id, copies=copies)


class RestoreMemory(ApiView):
    @operation("restore_memory", who="person", gives=MemorySerializer)
    def post(self, memory_id: int) -> Memory:
        """Put a retired entry back in force, or a discarded candidate up for review again."""
        return retiring.restore(actor=self.actor, memory_id=memory_id)


class EraseMemory(ApiView):
    def prepare(self, arguments: dict[str, Any]) -> dict[str, Any]:
        self.sweep: Sweep = erasing.search_for(actor=self.actor, **arguments)
        return arguments

    @operation("erase_memory", who="person", gives=MemorySerializer)
    def post(self, memory_id: int) -> Memory:
        """For a secret: remove the text for good, with its history, its evidence and every copy."""
        return erasing.erase(actor=self.actor, memory_id=memory_id, sweep=self.sweep)

    def to_keep(self, answer: Any) -> None:
        """A retry cleans the database's files again, in case that was what failed."""
        return


class ConflictList(ApiView):
    @operation("list_memory_conflicts", who="person", gives=MemoryConflictSerializer, filters=Filters)
    def get(self) -> QuerySet[MemoryConflict]:
        """Pairs of entries in force that share a key, or where one challenged the other."""
        return conflicts_for(self.actor)


class SettleConflict(ApiView):
    @operation("settle_memory_conflict", who="person", takes=Settlement, gives=TakenAwaySerializer)
    def post(self, memory_id: int, other: int, keep_both: bool = False) -> Memory:
        """Keep this entry, and retire the other or keep both. Answers with the other."""
        return retiring.settle(actor=self.actor, memory_id=memory_id, other=other, keep_both=keep_both)
