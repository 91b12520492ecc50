"""Reserving paths, and giving them up."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from messaging.services.delivery import send_system_letter
from portal.actors import SYSTEM, Actor
from portal.db import wakeups
from portal.db.transactions import take_advisory_lock, write_transaction
from portal.db.turns import for_each_batch, in_batches
from portal.errors import Conflict, Forbidden, Invalid
from portal.models import Project, Role
from portal.refs import Kind
from portal.services import audit
from portal.text.checks import require_line
from tasks.errors import wrong_status
from tasks.models import HeldKey, Reservation, Task
from tasks.models.tasks import board_topic
from tasks.paths import clean_paths, keys_held, keys_wanted
from tasks.selectors.reservations import (
    as_seen_by,
    get_reservation,
    held_against,
    lineage_of,
    overlapping,
    reservations_visible_to,
)
from tasks.selectors.tasks import whole_tasks

LEASE_SECONDS = 3600


class Reserved(Conflict):
    code = "reserved"

    def __init__(self, reader: Actor, held: Reservation, wanted: Sequence[str], advice: str) -> None:
        if not reservations_visible_to(reader).filter(pk=held.pk).exists():  # It gave the task from another project.
            unknown = dict.fromkeys(["reservation", "holder", "task", "lease_expires_at"])
            detail = f"Another role holds some of {_named(wanted)}. {advice}"
            super().__init__(detail, paths=list(wanted), reason="", **unknown)
            return
        seen, keys = as_seen_by(reader.role, held), keys_wanted(held.project_id, wanted)
        paths = [path for path in held.paths if keys & keys_held(held.project_id, [path])]
        end = seen.lease_expires_at and seen.lease_expires_at.isoformat().replace("+00:00", "Z")
        task = f" for {Kind.TASK.ref(seen.task)}" if seen.task else ""
        why = f" Its reason: {json.dumps(seen.reason, ensure_ascii=False)}." if seen.reason else ""
        super().__init__(
            f"{seen.holder or 'Another role'} holds {_named(paths)}{task} until {end or 'its work is reviewed'} "
            f"({seen.ref}).{why} {advice}",
            reservation=seen.id,
            paths=paths,
            holder=seen.holder,
            reason=seen.reason,
            task=seen.task,
            lease_expires_at=end,
        )


def reserve(
    *,
    actor: Actor,
    paths: Sequence[str],
    task: int | None = None,
    reason: str = "",
    lease_seconds: int = LEASE_SECONDS,
) -> Reservation:
    """All or none. Asking again for the same paths and task starts the lease afresh."""
    require_line("reason", reason, blank=True)
    if not paths:
        raise Invalid.field("paths", "Name at least one file or folder.")
    return _reserve(actor, clean_paths(paths), task, reason, lease_seconds)


@write_transaction
def _reserve(actor: Actor, paths: list[str], task_id: int | None, reason: str, lease_seconds: int) -> Reservation:
    role = actor.require_role()
    task = _task_to_reserve_for(actor, role, task_id) if task_id else None
    lock_paths(role.project_id)
    if held := held_against(role, paths).first():
        raise Reserved(actor, held, paths, "Nothing was reserved. Work on something else, or ask for them.")
    expires_at = timezone.now() + timedelta(seconds=lease_seconds)
    own = overlapping(role.project_id, paths[:1]).filter(role=role, task=task, by_claim=False)
    if same := own.filter(paths=paths).select_for_update(of=["self"]).first():
        same.expires_at, same.reason = expires_at, reason or same.reason
        same.save(update_fields=["expires_at", "reason"])
        audit.record(actor=actor, verb="extended", subject=same)
        return same
    made = hold(role, paths, task, reason=reason, expires_at=expires_at)
    audit.record(actor=actor, verb="reserved", subject=made, paths=paths)
    return made


@write_transaction
def release_reservation(*, actor: Actor, reservation_id: int) -> Reservation:
    """A repeat is harmless. A task whose paths are released stays with its holder."""
    held = get_reservation(actor, reservation_id)
    if actor.role and actor.role != held.role and not actor.role.is_lead:
        raise Forbidden(f"{held.ref} is another role's. Its holder, your lead or a person can release it.")
    was_live = held.expires_at is None or held.expires_at > timezone.now()
    if end_reservations(Reservation.objects.filter(pk=held.pk)):
        audit.record(actor=actor, verb="released", subject=held)
        if was_live and actor.role != held.role and held.role.is_active:
            who = f"{actor.name} (a person)" if actor.user else actor.address
            send_system_letter(
                to=held.role,
                subject=f"[event: reservation-released] {held.ref}",
                body=f"{who} released your reservation of {_named(held.paths)}. Others may now change those paths. "
                "Reserve them again before you go on with them.",
                task_id=held.task_id,
            )
    return get_reservation(actor, reservation_id)


@in_batches
def expire_reservations(size: int) -> int:
    """A reservation stops nobody from the moment that its lease ends. This wakes those who waited for it."""
    due = Reservation.objects.filter(ended_at=None, expires_at__lte=timezone.now())
    ended = end_reservations(due.filter(pk__in=list(due.values_list("pk", flat=True)[:size])))
    audit.record_each(actor=SYSTEM, verb="released", subjects=[one for one in ended if not one.by_claim])
    return len(ended)


def forget_ended(project: Project, cutoff: datetime) -> None:
    def forget(pks: list[int]) -> None:
        Reservation.objects.filter(pk__in=pks).delete()

    for_each_batch(Reservation.objects.filter(project=project, ended_at__lt=cutoff), forget)


def lock_paths(project_id: int) -> None:
    """Take it after any task's row, and before looking at what is held."""
    take_advisory_lock(f"paths:{project_id}")


def hold(role: Role, paths: list[str], task: Task | None, **fields: object) -> Reservation:
    lineage = lineage_of(task) if task and (task.holder == role or fields.get("by_claim")) else ""
    made = Reservation.objects.create(
        project_id=role.project_id, role=role, paths=paths, task=task, lineage=lineage, **fields
    )
    HeldKey.objects.bulk_create(HeldKey(reservation=made, digest=key) for key in keys_held(role.project_id, paths))
    return made


def end_reservations(some: QuerySet[Reservation]) -> list[Reservation]:
    """Returns those that had not ended before."""
    ended = list(some.filter(ended_at=None).select_for_update().order_by("pk"))
    if ended:
        HeldKey.objects.filter(reservation__in=ended).delete()
        Reservation.objects.filter(pk__in=[one.pk for one in ended]).update(ended_at=timezone.now())
        wakeups.publish(*{board_topic(one.project_id) for one in ended})
    return ended


def _task_to_reserve_for(actor: Actor, role: Role, task_id: int) -> Task:
    task = whole_tasks(actor).filter(pk=task_id, project=role.project_id).first()
    if task is None:
        raise Invalid.field("task", f"Your project has no task {Kind.TASK.ref(task_id)} that you can see.")
    if task.is_finished:
        raise wrong_status(task)
    return task


def _named(paths: Sequence[str], most: int = 5) -> str:
    more = f" and {len(paths) - most} more" if len(paths) > most else ""
    return ", ".join(json.dumps(path, ensure_ascii=False) for path in paths[:most]) + more
