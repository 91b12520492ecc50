"""Putting a row in place and taking it out of force. The callers have decided that it may be done."""

from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from governance import likeness, policy
from governance.models import Bucket, Memory, MemoryClass, Scope, Status
from governance.places import Place
from governance.selectors.similar import similar_to
from governance.services import conflicts
from portal.actors import Actor
from portal.services import audit


def draft(*, actor: Actor, place: Place, memory_class: MemoryClass, text: str, **fields: Any) -> Memory:
    """An unsaved row."""
    memory = Memory(author=actor.role, person=actor.user, text=text, digest=likeness.digest_of(text), **fields)
    memory.memory_class, memory.scope, memory.namespace = memory_class, place.scope, place.namespace
    memory.project, memory.topic, memory.gist = place.project, likeness.topic_of(memory.key), likeness.gist_of(text)
    memory.role = place.role if place.scope == Scope.ROLE or memory_class in policy.PERSONAL else None
    if not memory.is_candidate:
        memory.reviewer = actor.user
        memory.weight = int(bool(actor.user) and memory_class in policy.LASTING)
        memory.slot = slot_of(memory, memory_class, place)
    return memory


def slot_of(memory: Memory, memory_class: str, place: Place, namespace: str = "") -> str | None:
    """Rules have keys of their own, so that a lesson on the same subject does not displace one."""
    key = likeness.topic_of(memory.key)
    if memory_class == MemoryClass.STATE and place.role:
        kind = f"{memory.skill}/{memory.skill_type}" if memory.skill_type not in ("", memory.type) else memory.type
        return f"state {place.role.pk} {kind} {key}"
    if key and memory_class in policy.LASTING:
        return f"{'rule' if memory_class in policy.RULES else 'fact'} {namespace or place.namespace} {key}"
    return None


def lookalikes_of(memory: Memory, replacing: Sequence[Memory] = ()) -> list[Memory]:
    if not is_compared(memory):
        return []
    return similar_to(memory.text, Place.of(memory).shared_view, but=[old.pk for old in replacing])


def add(*, actor: Actor, memory: Memory, replacing: Sequence[Memory] = (), verb: str = "remembered") -> None:
    for old in replacing:
        end(actor=actor, memory=old, status=Status.SUPERSEDED)
        if actor.user and old.digest != memory.digest:
            mark_taken_away(old)
    memory.save()
    link_replaced(replacing, memory)
    compare(memory)
    audit.record(actor=actor, verb=verb, subject=memory, to=memory.memory_class, scope=memory.scope)
    conflicts.note(actor=actor, entry=memory)


def compare(memory: Memory) -> None:
    """Link a new row to those that read like it, and let later ones find it."""
    similar = memory.older_alike = lookalikes_of(memory)
    if is_compared(memory):
        index([memory])
    if similar:
        memory.resembles.add(*similar)


def link_replaced(replaced: Sequence[Memory], successor: Memory) -> None:
    if replaced:
        Memory.objects.filter(pk__in=[old.pk for old in replaced]).update(superseded_by=successor)


def index(rows: Sequence[Memory]) -> None:
    cells = {
        cell: memory
        for memory in rows
        for cell in likeness.cells_to_take(likeness.bands_of(memory.text), memory.namespace, memory.pk)
    }
    buckets = [Bucket(cell=cell, memory=memory) for cell, memory in cells.items()]
    Bucket.objects.bulk_create(buckets, update_conflicts=True, unique_fields=["cell"], update_fields=["memory"])


def end(*, actor: Actor, memory: Memory, status: Status) -> None:
    memory.status, memory.slot, memory.ended_at, memory.ended_by = status, None, timezone.now(), actor.user
    memory.save(update_fields=["status", "slot", "ended_at", "ended_by", "promoted_to"])
    audit.record(actor=actor, verb=status.value, subject=memory)


def mark_taken_away(memory: Memory, taken: bool = True) -> None:
    """With it go the candidates and lessons that lived on only in it."""
    memory.taken_away, step = taken, [memory.pk]
    while step:
        Memory.objects.filter(pk__in=step).update(taken_away=taken)
        sources = Memory.objects.filter(promoted_to__in=step, status=Status.PROMOTED)
        step = list(sources.values_list("pk", flat=True))


def is_compared(memory: Memory) -> bool:
    return memory.is_candidate or memory.memory_class in policy.LASTING
