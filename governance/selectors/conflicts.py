"""Entries that speak of the same thing to the same reader."""

from collections.abc import Sequence

from django.db.models import OuterRef, Q, QuerySet, Subquery

from governance import policy
from governance.models import Memory, MemoryConflict, Status
from governance.selectors.memory import with_provenance
from portal.actors import Actor
from portal.selectors.book import responsible_for

_SHOWN_ON_A_PAGE = 10
_SHOWN_OF_EACH = ["project", "role__project", "author__project", "person", "reviewer"]


def share_a_reader(one: Memory, other: Memory) -> bool:
    """State and buffers speak of their own role, so those of two roles never meet."""
    owners = (one.project_id, other.project_id), (one.role_id, other.role_id)
    return all(None in pair or pair[0] == pair[1] for pair in owners)


def clash(one: Memory, other: Memory) -> bool:
    """For two entries in force under one key. A note of the moment clashes only with a person's lasting word."""
    dated, lasting = sorted((one, other), key=lambda entry: entry.memory_class not in policy.DATED)
    if dated.memory_class in policy.DATED and (lasting.memory_class in policy.DATED or not lasting.reviewer_id):
        return False
    return share_a_reader(one, other)


def conflicts_for(actor: Actor) -> QuerySet[MemoryConflict]:
    """Those that wait for this person. One between two global entries waits for a superuser."""
    live = ~Q(older__project__archived=True) & ~Q(newer__project__archived=True)
    # Not joins: every page counts these, and SQLite would start from all of memory.
    status = {side: Subquery(Memory.objects.filter(pk=OuterRef(side)).values("status")) for side in ("older", "newer")}
    both_told = MemoryConflict.objects.alias(first=status["older"], second=status["newer"]).filter(
        both_kept=False, first=Status.IN_FORCE, second=Status.IN_FORCE
    )
    mine = MemoryConflict.objects.filter(pk__in=both_told.values("pk")).filter(
        live, responsible_for(actor, "older__project", "newer__project")
    )
    return mine.select_related(*(f"{side}__{name}" for side in ("older", "newer") for name in _SHOWN_OF_EACH))


def conflicts_of(actor: Actor, entry: Memory) -> list[MemoryConflict]:
    return list(conflicts_for(actor).filter(Q(older=entry) | Q(newer=entry)).order_by("pk")[:_SHOWN_ON_A_PAGE])


def load_rivals(rows: Sequence[Memory]) -> None:
    """What a person stands behind that each could replace: the entry that it challenges, and those with its key."""
    keyed = Q(topic__in={row.topic for row in rows} - {""}, status=Status.IN_FORCE, reviewer__isnull=False)
    named = Q(pk__in={row.challenges_id for row in rows} - {None})
    found = list(with_provenance(Memory.objects.filter(keyed | named).exclude(memory_class__in=policy.DATED)))
    for row in rows:
        rivals = [
            one
            for one in found
            if one.is_in_force and one != row and (row.project_id or not one.project_id)
            if one.pk == row.challenges_id or (row.topic and one.topic == row.topic and share_a_reader(one, row))
        ]
        row.rivals = sorted(rivals, key=lambda one: (one.memory_class not in policy.RULES, one.pk))
