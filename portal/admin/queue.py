"""The "Needs you" queue: every source merged, urgent first and then oldest.

Only ids and times are sorted, and only the items on the page are loaded, so a long queue costs little more.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Case, Count, F, IntegerField, Q, QuerySet, Value, When
from django.utils import timezone
from django.utils.translation import gettext as _

from portal.actors import Actor
from portal.admin import registry
from portal.models import Project

MOST_COUNTED = 999
_MOST_ASKED_ABOUT = 200


@dataclass
class Card:
    """An item's place in the queue. `Queue.load` adds the `item` itself, and what it `holds_up`."""

    source: registry.Source
    pk: int
    since: datetime
    project: str
    urgent_because: list[str]
    item: Any = None
    holds_up: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        return f"{self.source.name}-{self.pk}"

    @property
    def headline(self) -> str:
        return str(self.source.headline(self.item))


class Queue:
    """What waits for one person, of every kind or of these `kinds`."""

    def __init__(self, actor: Actor, kinds: Collection[str] | None = None) -> None:
        self.actor = actor
        self.sources = {one.name: one for one in registry.needs_you if kinds is None or one.name in kinds}
        self._waiting = {name: source.waiting(actor) for name, source in self.sources.items()}
        counted = [
            (name, project, count)
            for name in self.sources
            for project, count in self._with_project(name).values_list("queue_project").annotate(Count("pk"))
        ]
        projects = Project.objects.filter(pk__in={project for _name, project, _count in counted})
        self._addresses = dict(projects.values_list("pk", "address"))
        self._counts = [(name, self._addresses.get(project, ""), count) for name, project, count in counted]

    def count(self, *, project: str = "", kind: str = "") -> int:
        return sum(count for name, count in self.by_kind(project=project).items() if kind in ("", name))

    def by_kind(self, *, project: str = "") -> Counter[str]:
        counts: Counter[str] = Counter()
        for name, address, count in self._counts:
            counts[name] += count if project in ("", address) else 0
        return +counts

    def by_project(self, *, kind: str = "") -> Counter[str]:
        counts: Counter[str] = Counter()
        for name, address, count in self._counts:
            counts[address] += count if address and kind in ("", name) else 0
        return +counts

    def first(self, most: int, *, project: str = "", kind: str = "") -> list[Card]:
        cards: list[Card] = []
        for name in self.by_kind(project=project):
            if kind in ("", name):
                rows = self._with_project(name)
                if project:
                    rows = rows.filter(queue_project__in=[pk for pk, one in self._addresses.items() if one == project])
                cards += self._first_of(name, rows, most)
        return sorted(cards, key=lambda card: (not card.urgent_because, card.since))[:most]

    def named(self, card_id: str) -> list[Card]:
        """The card with this id, if it still waits."""
        return [
            card
            for name, ids in self._ids_in([card_id]).items()
            for card in self._first_of(name, self._with_project(name).filter(pk__in=ids), 1)
        ]

    def load(self, cards: list[Card]) -> list[Card]:
        """Those of the cards that still wait, ready to draw."""
        for name in dict.fromkeys(card.source.name for card in cards):
            source, own = self.sources[name], {card.pk: card for card in cards if card.source.name == name}
            items = list(self._waiting[name].filter(pk__in=own))
            for item in items:
                own[item.pk].item = item
            if source.prepare:
                source.prepare(items)
            if source.prepare_for:
                source.prepare_for(self.actor, items)
        loaded = [card for card in cards if card.item is not None]
        if urgent := {card.item: card for card in loaded if card.urgent_because}:
            for find in registry.held_up_by:
                for item, held in find(self.actor, list(urgent)):
                    urgent[item].holds_up.append(held)
        return loaded

    def endings(self, card_ids: list[str]) -> dict[str, str]:
        """What became of those of an open page's cards that no longer wait."""
        endings: dict[str, str] = {}
        for name, ids in self._ids_in(card_ids).items():
            source = self.sources[name]
            gone = sorted(ids - set(self._waiting[name].filter(pk__in=ids).values_list("pk", flat=True)))
            known = source.endings(self.actor, gone) if gone and source.endings else {}
            endings |= {f"{name}-{pk}": known.get(pk) or _("No longer needs you") for pk in gone}
        return endings

    def _ids_in(self, card_ids: list[str]) -> dict[str, set[int]]:
        ids: dict[str, set[int]] = {}
        for one in card_ids[:_MOST_ASKED_ABOUT]:
            if (match := re.fullmatch(r"(.+)-([0-9]{1,18})", one)) and match[1] in self.sources:
                ids.setdefault(match[1], set()).add(int(match[2]))
        return ids

    def _with_project(self, name: str) -> QuerySet:
        project = self.sources[name].project or Value(None, IntegerField())
        rows: QuerySet = self._waiting[name].annotate(queue_project=F(project) if isinstance(project, str) else project)
        return rows.order_by()

    def _first_of(self, name: str, rows: QuerySet, most: int) -> Iterator[Card]:
        source, reasons = self.sources[name], _reasons(name)
        flags = [Case(When(when, then=1), default=0) for _why, when in reasons]
        urgent_first = [Case(When(reduce(or_, (when for _why, when in reasons)), then=0), default=1)] if reasons else []
        ordered = rows.order_by(*urgent_first, source.since, "pk")
        for pk, since, project, *flagged in ordered.values_list("pk", source.since, "queue_project", *flags)[:most]:
            because = [why for (why, _when), flag in zip(reasons, flagged, strict=True) if flag]
            yield Card(source, pk, since, self._addresses.get(project, ""), because)


def count_waiting(actor: Actor) -> str:
    return badge(sum(source.waiting(actor).values("pk")[: MOST_COUNTED + 1].count() for source in registry.needs_you))


def badge(count: int) -> str:
    """Empty for none, and with a plus where counting may stop."""
    return f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count or "")


def is_urgent(kind: str) -> Q:
    return reduce(or_, (when for _why, when in _reasons(kind)), Q(pk__in=[]))


def within_the_hour(field: str) -> Q:
    now = timezone.now()
    return Q((f"{field}__range", (now, now + timedelta(hours=1))))


def by_status(visible: Callable[[Actor], QuerySet]) -> Callable[[Actor, list[int]], dict[int, str]]:
    """The `endings` of a source whose items have a status."""
    return lambda actor, ids: {
        one.pk: _("Its status is now: %(status)s") % {"status": one.get_status_display()}
        for one in visible(actor).filter(pk__in=ids)
    }


def _reasons(kind: str) -> list[tuple[str, Q]]:
    return [(str(one.why), one.when[kind]()) for one in registry.urgencies if kind in one.when]
