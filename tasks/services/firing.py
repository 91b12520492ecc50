"""Makes the tasks of the schedules that are due."""

import logging

from django.db import InterfaceError, OperationalError
from django.utils import timezone

from portal.actors import SYSTEM, Actor
from portal.db.turns import for_each_batch
from portal.errors import Crashed, Refusal
from portal.selectors.book import projects_visible_to
from portal.services import audit
from portal.stored_text import Stored
from tasks.models import Schedule
from tasks.models.schedules import ARCHIVED, PAUSED, PERSON_GONE, REFUSED, UNFINISHED
from tasks.services.locks import lock_boards
from tasks.services.schedules import make_task

log = logging.getLogger(__name__)


def fire_due_schedules() -> None:
    due = Schedule.objects.filter(next_at__lte=timezone.now())

    def fire_batch(pks: list[int]) -> None:
        lock_boards(*due.filter(pk__in=pks).values_list("project", flat=True))
        # Read again under the lock: another beat may have come first.
        for schedule in due.filter(pk__in=pks).select_related("project", "person", "last_task").order_by("pk"):
            _fire(schedule)
            schedule.save()

    for project in set(due.values_list("project", flat=True)):
        for_each_batch(due.filter(project=project), fire_batch, size=10)


def _fire(schedule: Schedule) -> None:
    schedule.aim_at_next_time()
    if not _person_still_answers(schedule):
        schedule.next_at = None
        _fail(schedule, PERSON_GONE(person=schedule.person.username))
    elif reason := _reason_to_skip(schedule):
        schedule.problems, schedule.failing_since = [reason], None
    else:
        _make(schedule)


def _person_still_answers(schedule: Schedule) -> bool:
    person = schedule.person
    owned = projects_visible_to(Actor(user=person))
    return person.is_active and person.is_staff and owned.filter(pk=schedule.project_id).exists()


def _reason_to_skip(schedule: Schedule) -> Stored | None:
    if schedule.project.archived:
        return ARCHIVED()
    if schedule.project.paused:
        return PAUSED()
    if schedule.last_task and not schedule.last_task.is_finished:
        return UNFINISHED(task=schedule.last_task.ref)
    return None


def _make(schedule: Schedule) -> None:
    try:
        schedule.last_task = make_task(schedule)
    except (OperationalError, InterfaceError):
        raise  # The time stays due, for the next beat.
    except Refusal as refusal:
        _fail(schedule, REFUSED(cause=refusal.detail))
    except Exception:
        log.exception("Schedule %s failed", schedule.ref)
        _fail(schedule, REFUSED(cause=Crashed().detail))
    else:
        schedule.problems, schedule.failing_since = [], None
        audit.record(actor=SYSTEM, verb="made a task", subject=schedule, task=schedule.last_task.ref)


def _fail(schedule: Schedule, problem: Stored) -> None:
    if schedule.problems != [problem]:
        audit.record(actor=SYSTEM, verb="made no task", subject=schedule)
    schedule.problems, schedule.failing_since = [problem], schedule.failing_since or timezone.now()
