"""The "Needs you" queue: every source merged, urgent first and then oldest. Each costs a fixed number of queries."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Case, Q, QuerySet, When
from django.utils import timezone
from django.utils.translation import gettext as _

from portal.actors import Actor
from portal.admin import registry

SHOWN = 30
MOST_COUNTED = 999
_MOST_ASKED_ABOUT = 200


@dataclass(frozen=True)
class Card:
    since: datetime
    source: registry.Source
    item: Any
    urgent_because: list[str]
    holds_up: list[str] = field(default_factory=list)


def count_waiting(actor: Actor) -> str:
    """The number on the badge: empty for none, and with a plus if counting stopped early."""
    count = sum(source.waiting(actor).values("pk")[: MOST_COUNTED + 1].count() for source in registry.needs_you)
    return f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count or "")


def first_cards(actor: Actor) -> list[Card]:
    cards = [card for source in registry.needs_you for card in _first_of(source, actor)]
    cards = sorted(cards, key=lambda card: (not card.urgent_because, card.since))[:SHOWN]
    for source in registry.needs_you:
        items = [card.item for card in cards if card.source is source]
        if source.prepare:
            source.prepare(items)
        if source.prepare_for:
            source.prepare_for(actor, items)
    urgent = {card.item: card for card in cards if card.urgent_because}
    for find in registry.held_up_by:
        for item, name in find(actor, list(urgent)):
            urgent[item].holds_up.append(name)
    return cards


def within_the_hour(field: str) -> Q:
    now = timezone.now()
    return Q((f"{field}__range", (now, now + timedelta(hours=1))))


def endings_of(actor: Actor, card_ids: list[str]) -> dict[str, str]:
    """What became of those of an open page's cards that no longer wait."""
    named = [match for one in card_ids[:_MOST_ASKED_ABOUT] if (match := re.fullmatch(r"(.+)-([0-9]{1,18})", one))]
    endings: dict[str, str] = {}
    for source in registry.needs_you:
        if ids := {int(match[2]) for match in named if match[1] == source.name}:
            gone = sorted(ids - set(source.waiting(actor).filter(pk__in=ids).values_list("pk", flat=True)))
            known = source.endings(actor, gone) if gone and source.endings else {}
            endings |= {f"{source.name}-{pk}": known.get(pk) or _("No longer needs you") for pk in gone}
    return endings


def by_status(visible: Callable[[Actor], QuerySet]) -> Callable[[Actor, list[int]], dict[int, str]]:
    """The `endings` of a source whose items have a status."""
    return lambda actor, ids: {
        one.pk: _("Its status is now: %(status)s") % {"status": one.get_status_display()}
        for one in visible(actor).filter(pk__in=ids)
    }


def _first_of(source: registry.Source, actor: Actor) -> Iterator[Card]:
    reasons = [(str(one.why), one.when[source.name]()) for one in registry.urgencies if source.name in one.when]
    flags = {f"urgent_{place}": Case(When(when, then=1), default=0) for place, (_why, when) in enumerate(reasons)}
    urgent_first = [Case(When(reduce(or_, (when for _why, when in reasons)), then=0), default=1)] if reasons else []
    for item in source.waiting(actor).annotate(**flags).order_by(*urgent_first, source.since, "pk")[:SHOWN]:
        because = [why for flag, (why, _when) in zip(flags, reasons, strict=True) if getattr(item, flag)]
        yield Card(getattr(item, source.since), source, item, because)
