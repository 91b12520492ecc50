"""Keeping a note, and trying one out."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict, Unpack

from governance import policy
from governance.models import Evidence, Memory, MemoryClass
from governance.places import Place
from governance.services import conflicts, evidence, store
from governance.services.routing import Note, Outcome, Proposal, Verdict, check, judge
from portal.actors import Actor
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.services import audit


class NoteFields(TypedDict):
    type: str
    text: str
    scope: NotRequired[str]
    key: NotRequired[str]
    skill: NotRequired[str]
    task: NotRequired[int | None]
    why_it_matters: NotRequired[str]
    source: NotRequired[str]
    evidence_tasks: NotRequired[Sequence[int]]
    project: NotRequired[str]
    role: NotRequired[str]


def remember(*, actor: Actor, **note: Unpack[NoteFields]) -> Verdict:
    """The text is scanned before the transaction, so that other writers do not wait."""
    return keep(check(actor, Note(**note)))


def dry_run(*, actor: Actor, **note: Unpack[NoteFields]) -> Verdict:
    verdict = judge(check(actor, Note(**note)))
    if verdict.is_new:
        verdict.memory.older_alike = store.lookalikes_of(verdict.memory, verdict.replacing)
    return verdict


@write_transaction
def keep(proposal: Proposal, *, cites: Sequence[int] = ()) -> Verdict:
    take_advisory_lock(proposal.place.lock_name)
    actor, written = proposal.actor, proposal.memory
    verdict = judge(proposal)
    if verdict.is_new and written.is_candidate:
        open_candidate(actor=actor, candidate=written)
        evidence.record(actor=actor, candidate=written, seen=evidence.seen_in(written, cites))
    elif verdict.is_new:
        store.add(actor=actor, memory=written, replacing=verdict.replacing)
    elif verdict.outcome == Outcome.REPEATED:
        _note_what_is_asked(verdict.memory, written)
        evidence.record(actor=actor, candidate=verdict.memory, seen=evidence.seen_in(written, cites))
    elif verdict.outcome == Outcome.MERGED:
        _adopt_key(actor, verdict.memory, written)
    return verdict


def open_candidate(*, actor: Actor, candidate: Memory) -> None:
    candidate.next_review = candidate.created_at + policy.REVIEW_EVERY
    store.add(actor=actor, memory=candidate, verb="proposed")


def open_candidates(*, actor: Actor, candidates: Sequence[Memory]) -> None:
    """Many at once, each with its own text as its first evidence. The caller has them indexed and compared."""
    for candidate in candidates:
        candidate.next_review, candidate.evidence_count = candidate.created_at + policy.REVIEW_EVERY, 1
    Memory.objects.bulk_create(candidates)
    seen = [evidence.seen_in(candidate, ()) for candidate in candidates]
    for one, candidate in zip(seen, candidates, strict=True):
        one.candidate, one.author, one.person = candidate, actor.role, actor.user
    Evidence.objects.bulk_create(seen)
    for scope in sorted({candidate.scope for candidate in candidates}):
        proposed = [candidate for candidate in candidates if candidate.scope == scope]
        audit.record_each(actor=actor, verb="proposed", subjects=proposed, to=MemoryClass.CANDIDATES, scope=scope)


def _note_what_is_asked(candidate: Memory, repeat: Memory) -> None:
    """A repeat may ask for more than the first did, and the reviewer should see that."""
    if repeat.wants_global or repeat.challenges:
        candidate.wants_global |= repeat.wants_global
        if repeat.challenges and not candidate.key:
            candidate.key, candidate.topic = repeat.key, repeat.topic
        candidate.challenges = repeat.challenges or candidate.challenges
        candidate.save(update_fields=["wants_global", "key", "topic", "challenges"])


def _adopt_key(actor: Actor, kept: Memory, repeat: Memory) -> None:
    """Otherwise the next value under this key would leave the old one in force."""
    if repeat.slot and repeat.key and kept.is_in_force and not (kept.key or kept.reviewer_id):
        kept.key, kept.topic = repeat.key, repeat.topic
        kept.slot = store.slot_of(kept, kept.memory_class, Place.of(kept))
        if not Memory.objects.filter(slot=kept.slot).exists():
            kept.save(update_fields=["key", "topic", "slot"])
            audit.record(actor=actor, verb="keyed", subject=kept)
            conflicts.note(actor=actor, entry=kept)
        else:
            kept.refresh_from_db(fields=["key", "topic", "slot"])
