from celery import shared_task
from django.conf import settings

from portal.celery import LongJob
from portal.db import follow_ups, reindexing, wakeups
from portal.services import idempotency, retention, roles, submissions


@shared_task(base=LongJob)
def finish_follow_ups() -> None:
    follow_ups.finish_all()


@shared_task(base=LongJob)
def forget_idempotency_keys() -> None:
    idempotency.forget_old()
    submissions.forget_old()


@shared_task
def forget_wakeups() -> None:
    wakeups.forget_old()


@shared_task
def settle_archived_roles() -> None:
    roles.settle_archived_roles()


@shared_task(base=LongJob)
def apply_retention() -> None:
    retention.apply_retention()


@shared_task
def rebuild_indexes() -> None:
    # It ends before the next sweep takes over.
    reindexing.catch_up(seconds=settings.PORTAL_SWEEP_SECONDS * 0.8)
