from typing import Any

from celery import shared_task
from celery.signals import worker_ready

from messaging import delivery_threads
from messaging.services import confirmations, dead_letters, digests, handover, outbox, uploads
from messaging.telegram import serving
from portal.celery import LongJob


@shared_task(base=LongJob)
def recover_stale_letters() -> None:
    dead_letters.recover_stale_letters()
    handover.pass_on_late_letters()


@shared_task(base=LongJob)
def expire_confirmations() -> None:
    confirmations.expire_confirmations()


@shared_task(base=LongJob)
def remove_unattached_files() -> None:
    uploads.remove_unattached()


@shared_task
def send_daily_digests() -> None:
    digests.send_due_digests()


@shared_task
def deliver_notifications() -> None:
    delivery_threads.dispatch(outbox.channels_with_work(), outbox.deliver_due)


@shared_task(base=LongJob)
def forget_old_notifications() -> None:
    outbox.forget_old()


@shared_task
def serve_telegram_bots() -> None:
    serving.serve_bots()


@worker_ready.connect
def resume_telegram_bots(**kwargs: Any) -> None:
    """A press that was made while the worker was down does not wait for the next sweep."""
    serve_telegram_bots.apply_async(expires=60)
