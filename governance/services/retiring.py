"""A person takes an entry out of force, puts it back, or settles a conflict between two."""

from collections.abc import Sequence

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from governance import policy
from governance.models import Memory, MemoryClass, MemoryConflict, Status
from governance.places import Place
from governance.selectors.memory import get_memory, stale_before
from governance.selectors.taken_away import copies_of
from governance.services import conflicts, evidence, store
from governance.services.evidence import already_ended, lock_memory
from governance.services.placing import require_may_change
from messaging.errors import WrongStatus
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.errors import Invalid
from portal.refs import Kind
from portal.services import audit


@write_transaction
def retire(*, actor: Actor, memory_id: int, copies: Sequence[int] = ()) -> Memory:
    """`copies` go too. Those that are left are in the result's `copies`."""
    actor.require_person()
    entry = lock_memory(actor, memory_id)
    if not (copies and entry.taken_away):  # What was replaced or discarded leaves copies too.
        _retire(actor, entry)
    known = {copy.pk for copy in copies_of(actor, entry)} if copies else set()
    for pk in copies:
        if (copy := lock_memory(actor, pk)).is_in_force:
            if pk not in known:
                raise Invalid.field("copies", _("%(copy)s is no copy of %(ref)s.") % {"copy": copy, "ref": entry})
            _retire(actor, copy)
    entry.copies = copies_of(actor, entry)
    return entry


@write_transaction
def restore(*, actor: Actor, memory_id: int, candidate: bool = False) -> Memory:
    """A retired entry is in force again, and a discarded candidate is up for review again."""
    actor.require_person()
    memory = lock_memory(actor, memory_id, candidate=candidate)
    require_may_change(actor, memory.scope)
    if memory.is_in_force or memory.is_open:
        return memory
    if obstacle := why_not_restorable(memory):
        raise WrongStatus(obstacle % {"ref": memory.ref}, status=memory.status)
    memory.ended_at = memory.ended_by = None
    audit.record(actor=actor, verb="restored", subject=memory)
    (_reopen if memory.is_candidate else _put_back)(actor, memory)
    store.index([memory] if store.is_compared(memory) else [])
    return memory


def why_not_restorable(memory: Memory) -> str:
    if memory.erased_at:
        return _("%(ref)s was erased, so there is nothing to restore.")
    if memory.status not in (Status.RETIRED, Status.DISCARDED):
        return _("%(ref)s was not retired or discarded. To have its text back, write it again.")
    if memory.memory_class == MemoryClass.BUFFER and (
        memory.created_at <= stale_before() or (memory.task and memory.task.is_finished)
    ):
        return _("%(ref)s is a working buffer, and its time is over.")
    return ""


@write_transaction
def settle(*, actor: Actor, memory_id: int, other: int, keep_both: bool = False) -> Memory:
    """Keeps the first entry. Returns the other, which is retired unless both are kept."""
    actor.require_person()
    # A project's lock comes before the global one.
    pair = sorted((get_memory(actor, memory_id), get_memory(actor, other)), key=lambda one: not one.project_id)
    locked = {one.pk: lock_memory(actor, one.pk) for one in pair}
    kept, loser = locked[memory_id], locked[other]
    conflict = MemoryConflict.objects.filter(older=min(locked), newer=max(locked)).first()
    if conflict is None:
        said = {"ref": kept.ref, "other": Kind.MEMORY.ref(other)}
        raise Invalid.field("other", _("%(ref)s is not in conflict with %(other)s.") % said)
    if not kept.is_in_force:
        raise already_ended(kept)
    if not keep_both:
        return retire(actor=actor, memory_id=other)
    if not loser.is_in_force:
        raise already_ended(loser)
    narrower, wider = pair
    require_may_change(actor, narrower.scope)
    if not conflict.both_kept:
        conflict.both_kept = True
        conflict.save(update_fields=["both_kept"])
        audit.record(actor=actor, verb="kept both", subject=narrower, other=wider.ref)
    loser.copies = []
    return loser


def take_out_of_force(actor: Actor, entry: Memory) -> None:
    slot = entry.slot
    store.end(actor=actor, memory=entry, status=Status.RETIRED)
    store.mark_taken_away(entry)
    if slot:
        _hand_on(slot, entry)


def _retire(actor: Actor, entry: Memory) -> None:
    require_may_change(actor, entry.scope)
    if entry.is_candidate:
        detail = _("%(ref)s is a candidate and not in force. Discard it instead.")
        raise WrongStatus(detail % {"ref": entry.ref}, status=entry.status)
    if entry.is_in_force:
        take_out_of_force(actor, entry)
    elif entry.status != Status.RETIRED:
        raise already_ended(entry)


def _hand_on(slot: str, retired: Memory) -> None:
    """To an entry that was restored while this one held its key."""
    for pair in MemoryConflict.objects.filter(Q(older=retired) | Q(newer=retired)).select_related("older", "newer"):
        heir = pair.newer if pair.older == retired else pair.older
        if heir.is_in_force and store.slot_of(heir, heir.memory_class, Place.of(heir)) == slot:
            heir.slot = slot
            heir.save(update_fields=["slot"])
            return


def _reopen(actor: Actor, candidate: Memory) -> None:
    """Its text stays taken away: being up for review is not being accepted."""
    candidate.status, candidate.waiting_since, candidate.overdue_listed = Status.COLLECTING, None, False
    candidate.next_review = timezone.now() + policy.REVIEW_EVERY
    candidate.save(update_fields=["status", "ended_at", "ended_by", "next_review", "overdue_listed"])
    evidence.weigh(actor=actor, candidate=candidate, evidence=list(candidate.evidence.all()))


def _put_back(actor: Actor, entry: Memory) -> None:
    """It displaces nothing. If its key has a new value, the two are a conflict."""
    if entry.memory_class in policy.LASTING:
        same = {name: getattr(entry, name) for name in ("digest", "namespace", "memory_class", "topic")}
        if twin := Memory.objects.filter(status=Status.IN_FORCE, **same).first():
            raise WrongStatus(_("This text is already in force, as %(ref)s.") % {"ref": twin.ref}, status=entry.status)
    slot = store.slot_of(entry, entry.memory_class, Place.of(entry))
    holders = list(Memory.objects.filter(slot=slot)) if slot else []
    entry.status, entry.slot = Status.IN_FORCE, None if holders else slot
    entry.save(update_fields=["status", "slot", "ended_at", "ended_by"])
    store.mark_taken_away(entry, False)
    challengers = Memory.objects.filter(challenges=entry, status=Status.IN_FORCE)
    conflicts.note(actor=actor, entry=entry, also=[*holders, *challengers])
