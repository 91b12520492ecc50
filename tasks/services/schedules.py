"""Making, changing and removing schedules. A project's are guarded by its board's lock."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.dateparse import parse_date
from django.utils.translation import gettext as _

from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.errors import Invalid
from portal.models import Project
from portal.selectors.addresses import resolve_project
from portal.services import audit
from portal.services.changes import apply_changes
from portal.text.spelling import fold
from tasks.cron import require_cron
from tasks.models import Schedule, Task
from tasks.selectors.schedules import get_schedule
from tasks.services.commissioning import create_task
from tasks.services.locks import lock_boards
from tasks.times import TIME_FIELDS


@write_transaction
def create_schedule(
    *, actor: Actor, project: str, cron: str, task: Mapping[str, Any], paused: bool = False
) -> Schedule:
    person, line = actor.require_person(), require_cron(cron)
    home = resolve_project(actor, project)
    lock_boards(home.pk)
    schedule = Schedule(project=home, person=person, cron=line, template=_as_template(task, home))
    _require_makeable(schedule)
    if not paused:
        schedule.aim_at_next_time()
    schedule.save()
    audit.record(actor=actor, verb="created", subject=schedule, cron=line)
    return schedule


@write_transaction
def update_schedule(
    *,
    actor: Actor,
    schedule_id: int,
    cron: str | None = None,
    task: Mapping[str, Any] | None = None,
    paused: bool | None = None,
) -> Schedule:
    """`task` holds only the fields to change. Whoever changes or resumes a schedule answers for its tasks."""
    person = actor.require_person()
    schedule = _lock_schedule(actor, schedule_id)
    was_paused = schedule.paused
    paused = was_paused if paused is None else paused
    line = schedule.cron if cron is None else require_cron(cron)
    template = _as_template({**schedule.template, **(task or {})}, schedule.project)
    changed = apply_changes(schedule, {"cron": line, "template": template})
    if changed or (was_paused and not paused):
        schedule.person, schedule.problems, schedule.failing_since = person, [], None
        _require_makeable(schedule)
    if paused:
        schedule.next_at = schedule.failing_since = None
    elif was_paused or "cron" in changed:
        schedule.aim_at_next_time()
    schedule.save()

    detail: dict[str, Any] = {"cron": line} if "cron" in changed else {}
    detail |= {"fields": ["task"]} if "template" in changed else {}
    detail |= {"paused": paused} if paused != was_paused else {}
    if detail:
        audit.record(actor=actor, verb="changed", subject=schedule, **detail)
    return schedule


@write_transaction
def remove_schedule(*, actor: Actor, schedule_id: int) -> Schedule:
    """The tasks that it made stay."""
    schedule = _lock_schedule(actor, schedule_id)
    audit.record(actor=actor, verb="removed", subject=schedule, cron=schedule.cron)
    Schedule.objects.filter(pk=schedule.pk).delete()
    schedule.next_at = None
    return schedule


def follow_timezone(project: Project) -> None:
    """A time that is already due is still owed."""
    lock_boards(project.pk)
    for schedule in project.schedules.filter(next_at__gt=timezone.now()):
        schedule.aim_at_next_time()
        schedule.save(update_fields=["next_at"])


def make_task(schedule: Schedule) -> Task:
    fields = dict(schedule.template)
    for name in fields.keys() & TIME_FIELDS:
        fields[name] = parse_date(fields[name]) or datetime.fromisoformat(fields[name])
    return create_task(actor=Actor(user=schedule.person), project=schedule.project.address, **fields)


def _lock_schedule(actor: Actor, schedule_id: int) -> Schedule:
    lock_boards(get_schedule(actor, schedule_id).project_id)
    return get_schedule(actor, schedule_id)


def _as_template(task: Mapping[str, Any], project: Project) -> dict[str, Any]:
    fields = {name: value for name, value in task.items() if value not in (None, "", [])}
    if fold(fields.pop("project", project.address)).strip() != project.key:
        raise Invalid.field("task", _("A schedule makes its tasks in its own project."))
    return {"title": ""} | {name: one.isoformat() if isinstance(one, date) else one for name, one in fields.items()}


def _require_makeable(schedule: Schedule) -> None:
    """Makes the task and undoes it, so that a template meets every rule that its tasks will."""
    with transaction.atomic():
        make_task(schedule)
        transaction.set_rollback(True)
