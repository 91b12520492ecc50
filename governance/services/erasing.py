"""Erasing a secret that got through."""

from dataclasses import dataclass

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from governance.models import Bucket, Evidence, Memory, Scope, Status
from governance.selectors.memory import get_memory, memory_visible_to, with_provenance
from governance.services import retiring, store
from governance.services.evidence import lock_memory
from governance.services.placing import may_change_global, require_may_change
from portal.actors import Actor
from portal.db.erasing import Sweep, purge_files
from portal.db.transactions import write_transaction
from portal.errors import Forbidden
from portal.services import audit
from portal.text.redacting import ERASED, Redactor
from tasks.services.erasing import slugs_made_from


@dataclass(frozen=True, slots=True)
class Reach:
    """The rows that are emptied, the entry first."""

    # The entry, its copies, and what they were distilled from.
    same: list[Memory]
    history: list[Memory]

    @property
    def rows(self) -> list[Memory]:
        return [*self.same, *self.history]


def reach_of(actor: Actor, memory: Memory) -> Reach:
    if memory.erased_at:
        return Reach([], [])
    twins = list(Memory.objects.filter(gist=memory.gist, erased_at=None).values_list("pk", flat=True))
    visible = memory_visible_to(actor).filter(pk__in=twins).values_list("pk", flat=True)
    same = _with_all_behind({memory.pk, *visible}, "promoted_to")
    behind = _with_all_behind({memory.pk}, "promoted_to", "superseded_by")
    found = with_provenance(memory_visible_to(actor)).filter(pk__in=same | behind, erased_at=None)
    rows = sorted(found, key=lambda row: (row != memory, -row.pk))
    return Reach([row for row in rows if row.pk in same], [row for row in rows if row.pk not in same])


def search_for(*, actor: Actor, memory_id: int) -> Sweep:
    """The slow part of `erase`, for a caller that would otherwise run it inside a transaction."""
    actor.require_person()
    reach = _permitted_reach(actor, get_memory(actor, memory_id))
    said = [text for row in reach.rows for text in (row.text, row.why_it_matters, row.wording)]
    evidence = Evidence.objects.filter(candidate__in=reach.rows).values_list("text", flat=True)
    texts = [row.text for row in reach.same]
    slugs = slugs_made_from(actor, Redactor(texts))
    echoed = Redactor([*said, *evidence], labels=[row.key for row in reach.rows], slugs=slugs)
    return Sweep(actor, written=Redactor(texts, slugs=slugs), echoed=echoed)


@write_transaction
def erase(*, actor: Actor, memory_id: int, sweep: Sweep) -> Memory:
    """Erasing again changes no row, and cleans the database's files again."""
    actor.require_person()
    reach = _permitted_reach(actor, lock_memory(actor, memory_id))
    for row in reach.rows:
        _empty(actor, row if row.ended_at else lock_memory(actor, row.pk), bar=row in reach.same)
    for seen in Evidence.objects.filter(candidate__in=reach.rows):
        seen.text, seen.digest = ERASED, ""
        seen.save(update_fields=["text", "digest"])
    Bucket.objects.filter(memory__in=reach.rows).delete()
    elsewhere = sweep.apply()
    if reach.rows:
        audit.record(actor=actor, verb="erased", subject=reach.rows[0], other_records=elsewhere)
        audit.record_each(actor=actor, verb="erased", subjects=reach.rows[1:])
    purge_files()
    return get_memory(actor, memory_id)


def _permitted_reach(actor: Actor, memory: Memory) -> Reach:
    require_may_change(actor, memory.scope)
    reach = reach_of(actor, memory)
    if not may_change_global(actor) and (wide := [row for row in reach.rows if row.scope == Scope.GLOBAL]):
        raise Forbidden(_("%(ref)s is global and has this text too, so a superuser must erase it.") % {"ref": wide[0]})
    return reach


def _with_all_behind(ids: set[int], *links: str) -> set[int]:
    found, step = set(ids), ids
    while step:
        behind = Memory.objects.filter(Q(*((f"{link}__in", step) for link in links), _connector=Q.OR))
        step = set(behind.values_list("pk", flat=True)) - found
        found |= step
    return found


def _empty(actor: Actor, row: Memory, *, bar: bool) -> None:
    """A barred text leaves its hash, by which it is known when an agent writes it again."""
    if row.is_in_force:
        retiring.take_out_of_force(actor, row)
    elif row.is_open:
        store.end(actor=actor, memory=row, status=Status.DISCARDED)
    row.taken_away |= bar
    row.text, row.erased_at, row.gist = ERASED, timezone.now(), row.gist if row.taken_away else ""
    emptied = ["digest", "key", "topic", "why_it_matters", "wording"]
    vars(row).update(dict.fromkeys(emptied, ""))
    row.save(update_fields=["text", "erased_at", "gist", "taken_away", *emptied])
