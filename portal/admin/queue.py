"""The "Needs you" queue: the oldest items of every source, merged. Each source costs a fixed number of queries."""

from datetime import datetime
from typing import Any, NamedTuple

from portal.actors import Actor
from portal.admin import registry

SHOWN = 30
MOST_COUNTED = 999


class Card(NamedTuple):
    since: datetime
    source: registry.Source
    item: Any


def count_waiting(actor: Actor) -> str:
    """The number on the badge: empty for none, and with a plus if counting stopped early."""
    count = sum(source.waiting(actor).values("pk")[: MOST_COUNTED + 1].count() for source in registry.needs_you)
    return f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count or "")


def oldest_cards(actor: Actor) -> list[Card]:
    cards = [
        Card(getattr(item, source.since), source, item)
        for source in registry.needs_you
        for item in source.waiting(actor).order_by(source.since, "pk")[:SHOWN]
    ]
    cards = sorted(cards, key=lambda card: card.since)[:SHOWN]
    for source in registry.needs_you:
        items = [card.item for card in cards if card.source is source]
        if source.prepare:
            source.prepare(items)
        if source.prepare_for:
            source.prepare_for(actor, items)
    return cards
