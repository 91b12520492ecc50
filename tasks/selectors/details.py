"""All that is shown with a task. Most tasks have little of it, so for one task it first asks what there is."""

from django.db.models import Exists, OuterRef, Prefetch, QuerySet, prefetch_related_objects

from portal.actors import Actor
from portal.db.prepared import Select, Slot, set_prefetched
from portal.selectors.prepared import SelectFor
from tasks.models import Dependency, Note, Remark, Report, Task
from tasks.selectors.handover import handover_of
from tasks.selectors.history import audible_reports, details_for
from tasks.selectors.plans import relatives_for


def prefetches_for(actor: Actor) -> list[Prefetch]:
    return [*details_for(actor), *relatives_for(actor)]


def load_details(actor: Actor, task: Task) -> None:
    """What `prefetches_for` loads for a list, and the handover."""
    [(reports, remarks, notify, dependencies, steps, notes)] = _what_it_has(task=task.pk)
    set_prefetched(task, "reports", _reports(actor, task=task.pk) if reports else [])
    wanted = {"remarks": remarks, "notify": notify, "dependencies": dependencies}
    for relation in (name for name, has in wanted.items() if not has):
        set_prefetched(task, relation, [])
    if any(wanted.values()):
        prefetch_related_objects([task], *details_for(actor))  # It passes over what is loaded.
    if steps or task.parent_id:
        prefetch_related_objects([task], *relatives_for(actor))
    else:
        vars(task).update(known_steps=[], known_parent=None)
    vars(task)["handover"] = handover_of(actor, task, has_notes=notes)


@Select
def _what_it_has() -> QuerySet[Task, tuple[bool, ...]]:
    task = OuterRef("pk")
    rows: list[QuerySet] = [
        model.objects.filter(task=task) for model in (Report, Remark, Task.notify.through, Dependency)
    ]
    rows += [Task.objects.filter(parent=task), Note.objects.filter(task=task)]
    return Task.objects.filter(pk=Slot("task")).values_list(*map(Exists, rows))


@SelectFor
def _reports(actor: Actor) -> QuerySet[Report]:
    return audible_reports(actor).filter(task=Slot("task"))
