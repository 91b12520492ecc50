"""What a role could start on now. Each app lists its own kinds of work."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from portal import limits, refs
from portal.extensions import ExtensionPoint
from portal.models import Role


@dataclass(frozen=True, slots=True)
class Work:
    """One list of `GET /me/work`."""

    name: str
    kind: refs.Kind
    # Published when the list may have grown.
    topic: str
    # Each is sorted by `order`, which ends with the id.
    queues: Sequence[QuerySet]
    order: tuple[str, ...] = ("id",)

    def listed(self, known: Collection[str]) -> list[str]:
        """Refs, in the order of claiming. Known ones do not count towards the cap, so they never hide new work."""
        known_ids = [pk for kind, pk in map(refs.split, known) if kind is self.kind]
        queues = [queue.values_list(*self.order) for queue in self.queues]
        new = sorted(row for queue in queues for row in queue.exclude(pk__in=known_ids)[: limits.WORK_LISTED])
        old = [row for queue in queues for row in queue.filter(pk__in=known_ids)] if known_ids else []
        return [self.kind.ref(row[-1]) for row in sorted(new[: limits.WORK_LISTED] + old)]


@ExtensionPoint
def work_for(role: Role) -> Work:
    """One kind of work that an app has for this role."""
    raise NotImplementedError
