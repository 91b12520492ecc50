"""Which projects' boards are locked together: those between which a dependency or a step is unfinished."""

from collections.abc import Iterable

from django.db.models import Exists, F, OuterRef, QuerySet

from portal.db.transactions import write_transaction
from tasks.models import BoardLink, Dependency, Task
from tasks.models.tasks import UNFINISHED
from tasks.services.locks import lock_boards


def link_boards(project_id: int, other_ids: Iterable[int]) -> None:
    """Call it before a task of this project comes to wait on the others' tasks, or becomes a step of one."""
    if others := set(other_ids) - {project_id}:
        lock_boards(project_id, *others)
        pairs = [pair for other in others for pair in [(project_id, other), (other, project_id)]]
        links = [BoardLink(project_id=one, other_id=other) for one, other in pairs]
        BoardLink.objects.bulk_create(links, ignore_conflicts=True)


def unlink_finished() -> None:
    for pair in _unneeded().filter(project__lt=F("other")).values_list("project", "other"):
        _unlink(pair)


@write_transaction
def _unlink(pair: tuple[int, int]) -> None:
    lock_boards(*pair)
    _unneeded().filter(project__in=pair, other__in=pair).delete()


def _unneeded() -> QuerySet[BoardLink]:
    links = BoardLink.objects.all()
    waits = Dependency.objects.filter(task__status__in=UNFINISHED, needs__status__in=UNFINISHED)
    steps = Task.objects.filter(status__in=UNFINISHED)
    for one, other in [("project", "other"), ("other", "project")]:
        links = links.filter(
            ~Exists(waits.filter(task__project=OuterRef(one), needs__project=OuterRef(other))),
            ~Exists(steps.filter(project=OuterRef(one), parent__project=OuterRef(other))),
        )
    return links
