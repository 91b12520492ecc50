from celery import shared_task

from governance.services import importing, upkeep  # noqa: F401  The worker loads no view, and finishes imports.
from portal.celery import LongJob


@shared_task(base=LongJob)
def consolidate_memory() -> None:
    upkeep.consolidate_once_a_day()
