"""What the board puts before a person: in "Needs you", and on a confirmation that names a task."""

from collections.abc import Callable, Sequence

from django.db.models import Q, QuerySet, prefetch_related_objects

from messaging.models import Confirmation
from messaging.selectors.citations import load_citations
from messaging.selectors.files import load_files
from portal.actors import SYSTEM, Actor
from tasks.admin.decisions import buttons_for
from tasks.models import Task
from tasks.selectors.history import details_for
from tasks.selectors.proposals import at_stake
from tasks.selectors.tasks import whole_tasks, with_parties
from tasks.services.staleness import stamp_of


def load_whole(tasks: list[Task]) -> None:
    # People read every report, as the portal does.
    prefetch_related_objects(tasks, *details_for(SYSTEM))
    load_files(tasks)
    load_citations(tasks)
    load_files([report for task in tasks for report in task.reports.all()])
    for task in tasks:
        vars(task).update(
            stamp=stamp_of(task),
            page_buttons=buttons_for(task, on_card=False),
            card_buttons=buttons_for(task, on_card=True),
            page_links=buttons_for(task, on_card=False, asking=True),
            card_links=buttons_for(task, on_card=True, asking=True),
            newest_reports=list(task.reports.all())[::-1],
        )


def load_tasks(confirmations: Sequence[Confirmation]) -> None:
    """A confirmation's readers are its project's owners, so it shows only a task that they may see."""
    tasks = with_parties(Task.objects.all()).in_bulk({one.task_id for one in confirmations if one.task_id})
    load_files(list(tasks.values()))
    load_citations(list(tasks.values()))
    opening = at_stake(confirmations)
    for one in confirmations:
        task = tasks.get(one.task_id)
        if task and one.project_id in (task.project_id, task.origin_id):
            vars(one).update(task=task, opens_task=one.pk in opening)


def waiting(condition: Q) -> Callable[[Actor], QuerySet[Task]]:
    return lambda actor: with_parties(whole_tasks(actor).filter(condition))
