"""Noting a conflict, in the transaction that puts its second entry in force."""

from collections.abc import Sequence

from django.utils import timezone

from governance import policy
from governance.models import Memory, MemoryConflict, Status
from governance.selectors.conflicts import clash
from portal.actors import Actor
from portal.db.transactions import take_advisory_lock
from portal.services import audit


def note(*, actor: Actor, entry: Memory, also: Sequence[Memory] = ()) -> None:
    if not entry.is_in_force:
        return
    challenged = Memory.objects.filter(pk=entry.challenges_id, status=Status.IN_FORCE) if entry.challenges_id else ()
    for other in {*_under_its_key(entry), *challenged, *also} - {entry}:
        older, newer = sorted((entry, other), key=lambda one: one.pk)
        fresh = {"both_kept": False, "created_at": timezone.now()}
        MemoryConflict.objects.update_or_create(older=older, newer=newer, defaults=fresh)
        # On the narrower one, whose project's owners may see both.
        subject, beside = (entry, other) if entry.project_id else (other, entry)
        audit.record(actor=actor, verb="conflicted", subject=subject, other=beside.ref)


def _under_its_key(entry: Memory) -> list[Memory]:
    if not entry.topic:
        return []
    # A global entry and a project's are written under different locks, and each must see the other.
    take_advisory_lock(f"memory key:{entry.topic}")
    same = Memory.objects.filter(topic=entry.topic, status=Status.IN_FORCE)
    if entry.memory_class in policy.DATED or not entry.reviewer_id:
        same = same.exclude(memory_class__in=policy.DATED)
    return [other for other in same if clash(entry, other)]
