from celery import shared_task

from messaging.services import confirmations, dead_letters, uploads


@shared_task
def recover_stale_letters() -> None:
    dead_letters.recover_stale_letters()


@shared_task
def expire_confirmations() -> None:
    confirmations.expire_confirmations()


@shared_task
def remove_unattached_files() -> None:
    uploads.remove_unattached()
