"""Turns many texts from outside into candidates, all or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db import transaction

from governance.exclusions import require_no_secret
from governance.models import Source
from governance.services.routing import Note, Proposal, Verdict, check
from governance.services.writing import keep
from portal import limits
from portal.actors import Actor
from portal.db.transactions import write_transaction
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


def import_texts(
    *, actor: Actor, items: Sequence[Mapping[str, str]], dry_run: bool = False, **placement: str
) -> Imported:
    """An item has `text`, and may have `type`, `key`, `why_it_matters` and a `label` that a refusal calls it by."""
    if len(items) > limits.MEMORY_IMPORT_ITEMS:
        raise Invalid.field("items", f"Import at most {limits.MEMORY_IMPORT_ITEMS:,} items at a time.")
    proposals = [_check_item(actor, number, {**item, **placement}) for number, item in enumerate(items, 1)]
    return Imported(dry_run, _keep_all(proposals, dry_run=dry_run))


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


@write_transaction
def _keep_all(proposals: Sequence[Proposal], *, dry_run: bool) -> list[Verdict]:
    # A dry run writes and rolls back, so that it sees the repeats within the import too.
    verdicts = [keep(proposal, repeat_counts=False) for proposal in proposals]
    if dry_run:
        transaction.set_rollback(True)
        written = {verdict.memory.pk for verdict in verdicts if verdict.is_new}
        for verdict in verdicts:
            if verdict.memory.pk in written:
                verdict.memory.pk = None
    return verdicts
