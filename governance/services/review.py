"""What only a person does: promoting, replacing, keeping and discarding."""

from collections.abc import Sequence
from typing import Any, cast

from django.utils import timezone
from django.utils.translation import gettext as _

from governance import policy
from governance.errors import ForbiddenPromotion, NotEnoughSignals
from governance.exclusions import require_keepable
from governance.models import Memory, MemoryClass, Scope, Signal, Status
from governance.places import Place
from governance.selectors.taken_away import copies_of
from governance.services import store
from governance.services.evidence import already_ended, lock_memory, require_open, require_signals
from governance.services.placing import require_may_change
from governance.services.routing import Proposal, Verdict, judge_for_person
from messaging.errors import WrongStatus
from portal.actors import Actor
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.errors import Invalid, NotFound
from portal.services import audit


def destinations(memory: Memory) -> list[MemoryClass]:
    """The classes that it may be promoted to, the likeliest first."""
    route = policy.ROUTES[memory.type]
    if not memory.is_candidate:
        onward = policy.PROMOTIONS.get(memory.memory_class, [])
        barred = MemoryClass.LONG_TERM if memory.never_long_term else None
        return sorted((one for one in onward if one != barred), key=lambda one: one != route.bound_for)
    if route.to in (MemoryClass.LONG_TERM, MemoryClass.PROJECT_FACTS):
        return [route.to]
    # Accepting a new value for a person's boundary moves nothing upward.
    if route.to == MemoryClass.STATE and memory.challenges and memory.challenges.memory_class == MemoryClass.STATE:
        return [MemoryClass.STATE]
    return [MemoryClass.LESSONS]


def signals_for(memory: Memory) -> list[Signal]:
    return policy.DAILY_SIGNALS if memory.memory_class == MemoryClass.DAILY else policy.CANDIDATE_SIGNALS


def needs_signals(memory: Memory) -> bool:
    return memory.memory_class != MemoryClass.LESSONS


def scopes_for(memory: Memory) -> list[Scope]:
    stays_home = destinations(memory) in ([MemoryClass.PROJECT_FACTS], [MemoryClass.STATE])
    possible = {
        Scope.ROLE: memory.role_id or (memory.project_id and memory.author_id),
        Scope.PROJECT: memory.project_id,
        Scope.GLOBAL: not stays_home,
    }
    return [scope for scope, fits in possible.items() if fits]


@write_transaction
def promote(
    *,
    actor: Actor,
    memory_id: int,
    text: str,
    to: str = "",
    signals: Sequence[str] = (),
    scope: str = "",
    replaces: int | None = None,
    candidate: bool = False,
) -> Memory:
    """Returns the entry that the person's text became. With `replaces` it takes that entry's place, in one step."""
    actor.require_person()
    origin = lock_memory(actor, memory_id, candidate=candidate)
    # Where there is nowhere to go, that is the refusal.
    memory_class = None if replaces and destinations(origin) else _destination(origin, to)
    _require_unpromoted(origin)
    require_may_change(actor, origin.scope)
    require_keepable("text", text)
    carried: dict[str, Any] = {"task_id": origin.task_id, "source": origin.source}
    if memory_class:
        place = _place(actor, origin, Scope(scope or origin.scope))
        take_advisory_lock(place.lock_name)
        carried |= {name: getattr(origin, name) for name in (*_CARRIED, "challenges_id")}
        grounds = _grounds(origin, signals)
        entry = store.draft(actor=actor, place=place, memory_class=memory_class, text=text, signals=grounds, **carried)
        verdict = judge_for_person(Proposal(actor, place, entry, ""))
    else:
        old = _named_in_replaces(actor, origin, cast(int, replaces), to=to, scope=scope)
        if origin.challenges_id != old.pk:
            carried["challenges_id"] = origin.challenges_id
        verdict = _in_place_of(actor, old, text, signals=_signals_of(origin, signals), **carried)
    # A day's record stays as it was. Anything else lives on in what it became.
    if origin.memory_class == MemoryClass.DAILY:
        audit.record(actor=actor, verb="promoted", subject=origin)
    else:
        store.end(actor=actor, memory=origin, status=Status.PROMOTED)
    if verdict.is_new:
        store.add(actor=actor, memory=verdict.memory, replacing=verdict.replacing, verb="distilled")
    origin.promoted_to = verdict.memory
    origin.save(update_fields=["promoted_to"])
    return verdict.memory


@write_transaction
def replace(*, actor: Actor, memory_id: int, text: str) -> Memory:
    """Returns the entry that now stands in its place."""
    actor.require_person()
    old = lock_memory(actor, memory_id)
    _require_replaceable(actor, old)
    require_keepable("text", text)
    verdict = _in_place_of(actor, old, text)
    if verdict.is_new:
        store.add(actor=actor, memory=verdict.memory, replacing=verdict.replacing)
    return verdict.memory


def is_replaceable(memory: Memory) -> bool:
    return memory.is_in_force and memory.memory_class not in policy.DATED


@write_transaction
def keep_collecting(*, actor: Actor, memory_id: int, text: str = "") -> Memory:
    """`text` is the person's rewording so far, which the next review starts from."""
    actor.require_person()
    candidate = lock_memory(actor, memory_id, candidate=True)
    require_open(candidate)
    if text.strip():
        require_keepable("text", text)
        candidate.wording = "" if text == candidate.text else text
    candidate.next_review, candidate.overdue_listed = timezone.now() + policy.REVIEW_EVERY, False
    if candidate.status == Status.READY:
        candidate.waiting_since = candidate.next_review
    candidate.save(update_fields=["next_review", "overdue_listed", "waiting_since", "wording"])
    audit.record(actor=actor, verb="kept", subject=candidate)
    return candidate


@write_transaction
def discard(*, actor: Actor, memory_id: int) -> Memory:
    actor.require_person()
    candidate = lock_memory(actor, memory_id, candidate=True)
    if candidate.status != Status.DISCARDED:
        require_open(candidate)
        store.end(actor=actor, memory=candidate, status=Status.DISCARDED)
        store.mark_taken_away(candidate)
    candidate.copies = copies_of(actor, candidate)
    return candidate


# Not `why_it_matters`: those are an agent's words, which stay with the origin and within its scope.
_CARRIED = ["type", "key", "skill", "skill_type"]


def _require_unpromoted(origin: Memory) -> None:
    if not (origin.is_open or origin.is_in_force):
        raise already_ended(origin)
    if origin.promoted_to:
        detail = _("%(ref)s was already promoted to %(result)s, so nothing was changed.")
        raise WrongStatus(detail % {"ref": origin.ref, "result": origin.promoted_to.ref}, status=Status.PROMOTED)


def _require_replaceable(actor: Actor, old: Memory) -> None:
    require_may_change(actor, old.scope)
    if old.is_candidate or old.memory_class in policy.DATED:
        detail = _("%(ref)s is in %(class)s. Only a rule, a lesson, a fact or state can be replaced.")
        raise ForbiddenPromotion(detail % {"ref": old.ref, "class": old.memory_class})
    if not old.is_in_force:
        raise already_ended(old)


def _named_in_replaces(actor: Actor, origin: Memory, replaces: int, *, to: str, scope: str) -> Memory:
    try:
        old = lock_memory(actor, replaces)
    except NotFound as missing:
        raise Invalid.field("replaces", missing.detail) from None
    if old == origin or (old.project_id and origin.project_id and old.project_id != origin.project_id):
        raise Invalid.field("replaces", _("Name another entry, of the same project or global."))
    _require_replaceable(actor, old)
    for name, asked, taken in (("to", to, old.memory_class), ("scope", scope, old.scope)):
        if asked and asked != taken:
            detail = _("The new text takes the class, scope and key of %(ref)s. Leave this out.")
            raise Invalid.field(name, detail % {"ref": old.ref})
    return old


def _in_place_of(actor: Actor, old: Memory, text: str, **fields: Any) -> Verdict:
    place = Place.of(old)
    fields |= {name: getattr(old, name) for name in _CARRIED}
    entry = store.draft(actor=actor, place=place, memory_class=MemoryClass(old.memory_class), text=text, **fields)
    entry.slot = old.slot
    return judge_for_person(Proposal(actor, place, entry, ""), old)


def _destination(origin: Memory, to: str) -> MemoryClass:
    allowed = destinations(origin)
    if to in allowed:
        return MemoryClass(to)
    if not to and len(allowed) == 1:
        return allowed[0]
    said = {"ref": origin.ref, "class": origin.memory_class, "allowed": " / ".join(allowed), "skill": origin.skill}
    if allowed and not to:
        raise Invalid.field("to", _("Choose one of: %(allowed)s.") % said)
    if allowed:
        detail = _("%(ref)s is in %(class)s, and can be promoted only to %(allowed)s.")
    elif origin.memory_class == MemoryClass.DAILY:
        detail = _("The contract of the skill %(skill)s keeps %(ref)s out of long-term memory.")
    else:
        detail = _("%(ref)s is in %(class)s, from which nothing is promoted. Write a new entry if one is needed.")
    raise ForbiddenPromotion(detail % said, allowed=allowed)


def _place(actor: Actor, origin: Memory, scope: Scope) -> Place:
    if scope not in scopes_for(origin):
        if scope == Scope.GLOBAL:
            raise ForbiddenPromotion(_("Project facts and state never become global."))
        raise Invalid.field("scope", _("%(ref)s has no role or project to be narrowed to.") % {"ref": origin.ref})
    require_may_change(actor, scope)
    return Place(scope) if scope == Scope.GLOBAL else Place(scope, origin.project, origin.role or origin.author)


def _signals_of(origin: Memory, ticked: Sequence[str]) -> list[str]:
    require_signals(ticked, signals_for(origin))
    return [signal.value for signal in signals_for(origin) if signal in {*origin.signals, *ticked}]


def _grounds(origin: Memory, ticked: Sequence[str]) -> list[str]:
    grounds = _signals_of(origin, ticked)
    if needs_signals(origin) and len(grounds) < policy.SIGNALS_NEEDED:
        detail = _(
            "Promotion needs two signals, and %(ref)s has %(count)s. Tick those that hold, or wait for evidence."
        )
        missing = [signal for signal in signals_for(origin) if signal not in grounds]
        raise NotEnoughSignals(detail % {"ref": origin.ref, "count": len(grounds)}, signals=grounds, missing=missing)
    return grounds
