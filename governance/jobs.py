from celery import shared_task

from governance.services import upkeep
from portal.celery import LongJob


@shared_task(base=LongJob)
def consolidate_memory() -> None:
    upkeep.consolidate_once_a_day()
