from celery import shared_task

from portal import wakeups
from portal.services import idempotency


@shared_task
def forget_idempotency_keys() -> None:
    idempotency.forget_old()


@shared_task
def forget_wakeups() -> None:
    wakeups.forget_old()
