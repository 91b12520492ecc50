"""Writes the audit trail, inside the transaction of the change that it records."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, Protocol

from portal.actors import Actor
from portal.db.follow_ups import follow_up
from portal.models import Event
from portal.verbs import warn_if_unworded


class Subject(Protocol):
    @property
    def ref(self) -> str: ...
    @property
    def project_id(self) -> int | None: ...


def record(*, actor: Actor, verb: str, subject: Subject, **detail: Any) -> None:
    _event(actor, verb, subject, detail).save()


def record_each(*, actor: Actor, verb: str, subjects: Iterable[Subject], **detail: Any) -> None:
    Event.objects.bulk_create(_event(actor, verb, subject, detail) for subject in subjects)


class Named(NamedTuple):
    """A subject that need not be loaded."""

    ref: str
    project_id: int | None


@follow_up("record in the audit trail", weight=lambda subject: 0.04)
def record_any_number(actor: Actor, subjects: Sequence[Named], *, verb: str) -> None:
    """For rows that one statement changed, however many they were."""
    record_each(actor=actor, verb=verb, subjects=map(Named._make, subjects))


def _event(actor: Actor, verb: str, subject: Subject, detail: dict[str, Any]) -> Event:
    warn_if_unworded(verb)
    home = actor.role.project_id if actor.role else None
    if actor.through:
        detail = detail | {"through": actor.through}
    return Event(
        actor_kind=actor.kind,
        actor=actor.name,
        token=actor.token,
        verb=verb,
        ref=subject.ref,
        project_id=subject.project_id,
        actor_project_id=None if home == subject.project_id else home,
        detail={name: float(value) if isinstance(value, Decimal) else value for name, value in detail.items()},
    )
