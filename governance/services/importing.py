"""Turns many texts from outside into candidates, all or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from governance.exclusions import require_no_secret
from governance.models import Evidence, Memory, Source
from governance.places import Place
from governance.services import store
from governance.services.routing import Kept, Note, Proposal, Verdict, check, judge
from governance.services.writing import open_candidates
from portal import limits
from portal.actors import Actor
from portal.db.follow_ups import follow_up
from portal.db.signals import send_created
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.errors import Invalid, Refusal
from portal.text.checks import require_line


@dataclass(frozen=True, slots=True)
class Imported:
    dry_run: bool
    results: list[Verdict]

    @property
    def created(self) -> int:
        return sum(verdict.is_new for verdict in self.results)

    @property
    def known(self) -> int:
        return len(self.results) - self.created


def check_texts(*, actor: Actor, items: Sequence[Mapping[str, str]], **placement: str) -> list[Proposal]:
    """An item has `text`, and may have `type`, `key`, `why_it_matters` and a `label` that a refusal calls it by.

    Every text is scanned, so call it outside any transaction.
    """
    if len(items) > limits.MEMORY_IMPORT_ITEMS:
        raise Invalid.field("items", f"Import at most {limits.MEMORY_IMPORT_ITEMS:,} items at a time.")
    return [_check_item(actor, number, {**item, **placement}) for number, item in enumerate(items, 1)]


def import_texts(*, actor: Actor, proposals: Sequence[Proposal], dry_run: bool = False) -> Imported:
    return Imported(dry_run, _judge_all(proposals) if dry_run else _keep_all(actor, proposals))


def _check_item(actor: Actor, number: int, item: dict[str, str]) -> Proposal:
    label, name = item.pop("label", ""), f"Item {number}"
    try:
        require_line("label", label, blank=True)
        require_no_secret("label", label)
        name += f" ({label})" if label else ""
        return check(actor, Note(**{"type": "stable_fact", **item, "source": Source.EXTERNAL}))  # type: ignore[arg-type]
    except Refusal as refusal:
        refusal.detail = f"{name}: {refusal.detail} Nothing was imported."
        refusal.extra["item"] = number
        raise


def _judge_all(proposals: Sequence[Proposal]) -> list[Verdict]:
    kept, verdicts = Kept(proposals), []
    for proposal in proposals:
        verdicts.append(verdict := judge(proposal, kept))
        if verdict.is_new:
            kept.add(verdict.memory)
    return verdicts


@write_transaction
def _keep_all(actor: Actor, proposals: Sequence[Proposal]) -> list[Verdict]:
    """The candidates are stored at once. Cutting their texts up for the indexes takes far longer, and follows."""
    for name in sorted({proposal.place.lock_name for proposal in proposals}):
        take_advisory_lock(name)
    verdicts = _judge_all(proposals)
    new = [verdict.memory for verdict in verdicts if verdict.is_new]
    open_candidates(actor=actor, candidates=new)
    _index(actor, [(candidate.pk, len(candidate.text) + len(candidate.why_it_matters)) for candidate in new])
    return verdicts


@follow_up("index imported memory", weight=lambda item: 2 + item[1] / 200)
def _index(actor: Actor, ids_and_lengths: Sequence[tuple[int, int]]) -> None:
    rows = Memory.objects.filter(pk__in=[pk for pk, _length in ids_and_lengths], erased_at=None).order_by("pk")
    rows = rows.select_related("project", "role")
    for name in sorted({Place.of(row).lock_name for row in rows.all()}):
        take_advisory_lock(name)
    for candidate in rows:
        store.compare(candidate)
    # The indexes are among those who listen.
    send_created([*rows, *Evidence.objects.filter(candidate__in=[row.pk for row in rows])])
