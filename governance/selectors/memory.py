"""Which memory an actor may see."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Prefetch, Q, QuerySet, prefetch_related_objects
from django.utils import timezone
from django.utils.translation import gettext as _

from governance import policy
from governance.models import OPEN_STAGES, Evidence, Memory, MemoryClass, Scope, Status
from governance.places import Place
from portal.actors import Actor
from portal.errors import NotFound
from portal.refs import Kind
from portal.selectors.book import responsible_for

_LOOKALIKES_SHOWN = 5


def memory_visible_to(actor: Actor) -> QuerySet[Memory]:
    """Entries and candidates, past and present."""
    if actor.role:
        return Memory.objects.filter(namespace__in=Place.of_role(actor.role).in_view)
    return Memory.objects.filter(responsible_for(actor, "project") | Q(scope=Scope.GLOBAL))


def stale_before() -> datetime:
    return timezone.now() - policy.BUFFER_LIFE


def not_stale() -> Q:
    """A stale buffer is out of force at once, whether or not beat has cleared it yet."""
    return ~Q(memory_class=MemoryClass.BUFFER, created_at__lte=stale_before())


def in_force_for(actor: Actor) -> QuerySet[Memory]:
    return memory_visible_to(actor).filter(not_stale(), status=Status.IN_FORCE)


def first_in_namespaces(
    rows: QuerySet[Memory], namespaces: Sequence[str], order: Sequence[str], limit: int
) -> QuerySet[Memory]:
    """Holds the first so many of these rows. Asked for several namespaces at once, a database would sort them whole."""
    tops = [rows.filter(namespace=namespace).order_by(*order).values("pk")[:limit] for namespace in namespaces]
    # A union, since PostgreSQL tests an OR of subqueries on every row. SQLite allows no LIMIT directly inside one.
    first, *others = (Memory.objects.filter(pk__in=top).values("pk") for top in tops)
    return Memory.objects.filter(pk__in=first.union(*others, all=True)).order_by(*order)


def candidates_visible_to(actor: Actor) -> QuerySet[Memory]:
    return memory_visible_to(actor).filter(memory_class=MemoryClass.CANDIDATES)


def due() -> Q:
    return Q(status__in=OPEN_STAGES, next_review__lte=timezone.now())


def waiting() -> Q:
    """Ready, and not put off by a person."""
    return Q(status=Status.READY, waiting_since__lte=timezone.now())


def with_provenance(memory: QuerySet[Memory]) -> QuerySet[Memory]:
    return memory.select_related("project", "role__project", "author__project", "person", "reviewer", "ended_by")


def get_memory(actor: Actor, memory_id: int, *, candidate: bool = False, lock: bool = False) -> Memory:
    rows = with_provenance(candidates_visible_to(actor) if candidate else memory_visible_to(actor))
    try:
        return (rows.select_for_update(of=["self"], no_key=True) if lock else rows).get(pk=memory_id)
    except Memory.DoesNotExist:
        if candidate:
            detail = _("There is no candidate %(ref)s that you can see.")
        else:
            detail = _("There is no memory %(ref)s that you can see.")
        raise NotFound(detail % {"ref": Kind.MEMORY.ref(memory_id)}) from None


def load_evidence(rows: Sequence[Memory]) -> None:
    evidence = Evidence.objects.select_related("author__project", "person").order_by("pk")
    prefetch_related_objects(list(rows), Prefetch("evidence", evidence))


def with_its_past(actor: Actor, memory: Memory) -> Memory:
    """Loads its evidence, the values that it replaced, and all that it was distilled from, the nearest first."""
    memory.history = _walk_back(actor, memory, "superseded_by", limit=20)
    memory.trail = _walk_back(actor, memory, "promoted_to", limit=50)
    load_evidence([memory, *memory.trail])
    return memory


def load_lookalikes(rows: Sequence[Memory]) -> None:
    """For `lookalikes`, in two queries."""
    alive = Memory.objects.filter(status__in=[Status.IN_FORCE, *OPEN_STAGES])
    prefetch_related_objects(
        list(rows), Prefetch("resembles", alive, "older_alike"), Prefetch("resembled_by", alive, "newer_alike")
    )


def lookalikes(memory: Memory) -> list[Memory]:
    """The near-duplicates that all of its readers may see. Beside an entry, no candidate's text is shown."""
    newer = [other for other in getattr(memory, "newer_alike", ()) if other.namespace == memory.namespace]
    found = [*getattr(memory, "older_alike", ()), *newer]
    return [other for other in found if memory.is_candidate or other.is_in_force][:_LOOKALIKES_SHOWN]


def _walk_back(actor: Actor, memory: Memory, link: str, limit: int) -> list[Memory]:
    visible = with_provenance(memory_visible_to(actor)).order_by("-pk")
    found: list[Memory] = []
    step = [memory]
    while step and len(found) < limit:
        # By id, or the database would walk the caller's namespaces in search of them.
        ids = list(Memory.objects.filter(**{f"{link}__in": step}).values_list("pk", flat=True)[: limit - len(found)])
        step = list(visible.filter(pk__in=ids))
        found += step
    return found
