"""A task's audit trail, told as its story."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from portal.models import ActorKind, Event
from tasks.models import Task
from tasks.moves import MOVES

STEPS = 100
_WORDING = {move.verb: move.timeline for move in MOVES if move.timeline}
_FIELDS = {field.name: field.verbose_name for field in Task._meta.fields} | {
    "assignee": _("assignee"),
    "attachments": _("files"),
    "cites": _("cited decisions"),
    "depends_on": _("dependencies"),
    "notify": _("whom to tell"),
}


@dataclass
class Step:
    at: datetime
    verb: str
    role: str
    person: str
    what: str
    detail: str
    words: str = ""


def steps_of(task: Task) -> list[Step]:
    """The latest steps, oldest first."""
    steps = [_step(event) for event in _events(task)[:STEPS]]
    remarks = list(task.remarks.all())
    # A remark is written just before its event, so each belongs to the first such event that is not older.
    for step in reversed(steps):
        own = [one for one in remarks if one.action == step.verb and one.created_at <= step.at]
        step.words = own[-1].text if own else ""
        remarks = [one for one in remarks if one not in own]
    return steps[::-1]


def latest_step(task: Task) -> str:
    event = _events(task).first()
    return f"{event.actor} {_step(event).what}" if event else "…"


def _events(task: Task) -> QuerySet[Event]:
    return Event.objects.filter(ref=task.ref, verb__in=_WORDING).order_by("-pk")


def _step(event: Event) -> Step:
    changed = (str(_FIELDS.get(name, name)) for name in event.detail.get("fields", ()))
    return Step(
        at=event.created_at,
        verb=event.verb,
        role=event.actor if event.actor_kind == ActorKind.ROLE else "",
        person=event.actor if event.actor_kind == ActorKind.PERSON else "",
        what=str(_WORDING[event.verb]),
        detail=event.detail.get("confirmation") or ", ".join(changed),
    )
