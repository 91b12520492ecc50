"""What the promotion form offers for one candidate or entry."""

from dataclasses import dataclass

from governance import policy
from governance.models import Memory, MemoryClass, Scope, Signal
from governance.services import review
from governance.services.placing import may_change_global
from portal.actors import Actor


@dataclass(frozen=True, slots=True)
class Offer:
    destinations: list[MemoryClass]
    # Each signal, and whether the evidence already gives it.
    signals: list[tuple[Signal, bool]]
    signals_lacking: int
    scopes: list[Scope]


def may_change(actor: Actor, memory: Memory) -> bool:
    return memory.scope != Scope.GLOBAL or may_change_global(actor)


def offer_for(actor: Actor, memory: Memory) -> Offer | None:
    alive = (memory.is_open or memory.is_in_force) and not memory.promoted_to_id
    if not (alive and may_change(actor, memory) and (destinations := review.destinations(memory))):
        return None
    asked = review.signals_for(memory) if review.needs_signals(memory) else []
    return Offer(
        destinations=destinations,
        signals=[(signal, signal in memory.signals) for signal in asked],
        signals_lacking=max(policy.SIGNALS_NEEDED - len(memory.signals), 0) if asked else 0,
        scopes=[scope for scope in review.scopes_for(memory) if scope != Scope.GLOBAL or may_change_global(actor)],
    )
