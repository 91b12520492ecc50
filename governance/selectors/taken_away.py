"""Text that a person took away, and where agents are still told it."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet

from governance.likeness import gist_of
from governance.models import Memory, Status
from governance.selectors.memory import memory_visible_to, not_stale, with_provenance
from portal import limits
from portal.actors import Actor
from portal.db.prepared import Select, Slot


def taken_away_from(memory: Memory) -> Memory | None:
    """The row in which a person took this text from any role of its project, or from everyone. Erased ones first."""
    found = _taken_away(gist=memory.gist, project=memory.project_id or 0)
    return max(found, key=lambda past: (past.erased_at is not None, past.pk), default=None)


def was_erased(text: str, beside: Memory) -> bool:
    return any(past.erased_at for past in _taken_away(gist=gist_of(text), project=beside.project_id or 0))


def load_taken_before(candidates: Sequence[Memory]) -> None:
    """For the people who review them."""
    gists = {candidate.gist for candidate in candidates}
    past = list(with_provenance(Memory.objects.filter(gist__in=gists, taken_away=True)).order_by("-pk"))
    for candidate in candidates:
        same = (one for one in past if one.gist == candidate.gist and one.project_id in (None, candidate.project_id))
        candidate.taken_before = next((one for one in same if not one.is_open), None)


def copies_of(actor: Actor, memory: Memory) -> list[Memory]:
    """What is in force with its text or with one that it was promoted from, and what a daily note became."""
    if memory.erased_at:
        return []
    sources = Memory.objects.filter(promoted_to=memory)
    behind = sources.values_list("gist").union(Memory.objects.filter(promoted_to__in=sources).values_list("gist"))
    related = Q(gist__in={memory.gist, *(gist for [gist] in behind)} - {""}) | Q(pk=memory.promoted_to_id or 0)
    # By id, or the database would walk all that is in force in search of them.
    found = Memory.objects.filter(related).exclude(pk=memory.pk).values_list("pk", "status", "project")
    ids = [
        pk
        for pk, status, project in found
        if status == Status.IN_FORCE and (None in (project, memory.project_id) or project == memory.project_id)
    ]
    told = with_provenance(memory_visible_to(actor)).filter(not_stale(), pk__in=ids or [0])
    return list(told.order_by("-pk")[: limits.MEMORY_COPIES])


@Select
def _taken_away() -> QuerySet[Memory]:
    return Memory.objects.filter(Q(project=Slot("project")) | Q(project=None), gist=Slot("gist"), taken_away=True)
