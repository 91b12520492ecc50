from celery import shared_task

from governance.services import upkeep


@shared_task
def consolidate_memory() -> None:
    upkeep.consolidate_once_a_day()
