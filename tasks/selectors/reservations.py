"""Who holds which paths, and whom that stops."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import BigIntegerField, F, Func, OuterRef, Q, QuerySet, Value
from django.db.models.lookups import IsNull
from django.utils import timezone
from django.utils.translation import gettext as _

from portal import limits
from portal.actors import Actor
from portal.db.prepared import Slot
from portal.errors import NotFound
from portal.models import Role
from portal.refs import Kind
from portal.selectors.book import responsible_for
from portal.services.contact import may_reach
from tasks.models import HeldKey, Reservation, Task, TaskStatus
from tasks.paths import keys_wanted

_ANCESTORS = ["__".join(["parent"] * depth) for depth in range(1, limits.PLAN_DEPTH)]


class _InTheWay(Func):
    """The id of a reservation that keeps the role from claiming the outer task, or null.

    A role's own work is in its way only once it is handed in, since the next task would start without that change.
    It is SQL because every claim needs it, and the ORM takes longer to build two subqueries than to make a claim.
    """

    output_field = BigIntegerField()

    def __init__(self, role: int | OuterRef, now: Slot | None = None) -> None:
        super().__init__(F("pk"), now or Value(timezone.now()), role)

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> tuple[str, Any]:
        (task, now, role), parameters = zip(*map(compiler.compile, self.get_source_expressions()), strict=True)
        # CROSS JOIN fixes SQLite's order of tables.
        sql = f"""(
            SELECT r.id FROM tasks_wantedkey w CROSS JOIN tasks_heldkey h CROSS JOIN tasks_reservation r
            WHERE w.task_id = {task} AND h.digest = w.digest AND r.id = h.reservation_id
              AND (r.expires_at IS NULL OR r.expires_at > {now})
              AND (r.lineage = '' OR r.lineage <> substr(w.lineage, 1, length(r.lineage)))
              AND (r.role_id <> {role} OR (SELECT t.status FROM tasks_task t WHERE t.id = r.task_id) = 'submitted')
            LIMIT 1
        )"""
        return sql, tuple(one for some in parameters for one in some)


def paths_are_free(role: int | OuterRef, now: Slot | None = None) -> Q:
    """Selects the tasks that no reservation keeps from this role."""
    return Q(IsNull(_InTheWay(role, now), True))


def in_the_way_of(task: Task, role_id: int) -> Reservation | None:
    found = Task.objects.filter(pk=task.pk).annotate(reservation=_InTheWay(role_id)).values("reservation")
    return _with_holders().filter(pk__in=found).first()


def live() -> Q:
    return Q(ended_at=None) & (Q(expires_at=None) | Q(expires_at__gt=timezone.now()))


def reservations_visible_to(actor: Actor) -> QuerySet[Reservation]:
    """Ended ones too."""
    return _with_holders().filter(Q(project=actor.role.project_id) if actor.role else responsible_for(actor, "project"))


def get_reservation(actor: Actor, reservation_id: int) -> Reservation:
    if found := reservations_visible_to(actor).filter(pk=reservation_id).first():
        return found
    raise NotFound(
        _("There is no reservation %(ref)s that you can see.") % {"ref": Kind.RESERVATION.ref(reservation_id)}
    )


def held_by_others(role: Role) -> QuerySet[Reservation]:
    return _with_holders().filter(live(), project=role.project_id).exclude(role=role)


def overlapping(project_id: int, paths: Iterable[str]) -> QuerySet[Reservation]:
    keys = HeldKey.objects.filter(digest__in=keys_wanted(project_id, paths))
    return _with_holders().filter(live(), pk__in=keys.values("reservation"))


def held_against(role: Role, paths: Iterable[str]) -> QuerySet[Reservation]:
    """Other roles' reservations of these paths, less those of the tasks above the steps that the role holds."""
    steps = Task.objects.filter(worker=role, status=TaskStatus.IN_PROGRESS, parent__isnull=False)
    above = {pk for line in steps.values_list(*_ANCESTORS) for pk in line if pk}
    others = overlapping(role.project_id, paths).exclude(role=role)
    return others.exclude(Q(task__in=above) & ~Q(lineage="")).order_by("pk")


def ancestors_of(task: Task) -> list[int]:
    """From the top of its plan down to its parent."""
    above = Task.objects.values_list(*_ANCESTORS).get(pk=task.pk) if task.parent_id else ()
    return [pk for pk in reversed(above) if pk]


def lineage_of(task: Task) -> str:
    return "".join(f"{pk}/" for pk in (*ancestors_of(task), task.pk))


@dataclass(frozen=True, slots=True)
class Seen:
    """A reservation as one reader may know it. Members of a hub team learn nothing of each other but the paths."""

    id: int
    ref: str
    project: str
    paths: list[str]
    holder: str | None
    reason: str
    task: int | None
    lease_expires_at: datetime | None
    ended_at: datetime | None
    created_at: datetime


def as_seen_by(reader: Role | None, one: Reservation) -> Seen:
    knows_holder = reader is None or may_reach(reader, one.role)
    knows_task = reader is None or reader == one.role or not reader.is_member
    return Seen(
        id=one.pk,
        ref=one.ref,
        project=one.role.project.address,
        paths=one.paths,
        holder=one.role.address if knows_holder else None,
        reason=one.why if knows_task else one.reason if knows_holder else "",
        task=one.task_id if knows_task else None,
        lease_expires_at=one.lease_expires_at,
        ended_at=one.ended_at,
        created_at=one.created_at,
    )


def _with_holders() -> QuerySet[Reservation]:
    return Reservation.objects.select_related("role__project", "task").defer("task__description", "task__done_when")
