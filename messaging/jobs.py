from celery import shared_task

from messaging.services import confirmations, dead_letters


@shared_task
def recover_stale_letters() -> None:
    dead_letters.recover_stale_letters()


@shared_task
def expire_confirmations() -> None:
    confirmations.expire_confirmations()
