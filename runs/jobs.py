from celery import shared_task

from runs.services import leases


@shared_task
def recover_lost_runs() -> None:
    leases.recover_lost_runs()
    leases.keep_waiting_runs()
