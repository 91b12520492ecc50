from celery import shared_task

from portal.celery import LongJob
from tasks.services import firing, links, recovery, reservations


@shared_task(base=LongJob)
def recover_stale_tasks() -> None:
    recovery.recover_stale_tasks()


@shared_task(base=LongJob)
def offer_postponed_tasks() -> None:
    recovery.offer_postponed_tasks()


@shared_task(base=LongJob)
def announce_overdue_tasks() -> None:
    recovery.announce_overdue_tasks()


@shared_task(base=LongJob)
def fire_due_schedules() -> None:
    firing.fire_due_schedules()


@shared_task
def unlink_boards() -> None:
    links.unlink_finished()


@shared_task(base=LongJob)
def expire_reservations() -> None:
    reservations.expire_reservations()
