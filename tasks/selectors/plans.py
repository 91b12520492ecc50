"""Tasks and their steps. A link between the two shows nobody a task that they could not see without it."""

from django.db.models import Prefetch, Q

from portal.actors import Actor
from tasks.privacy import seen_whole_by
from tasks.selectors.tasks import knows_task, tasks_visible_to, whole_tasks


def relatives_for(actor: Actor) -> list[Prefetch]:
    """Loads `known_steps` and `known_parent`."""
    known = tasks_visible_to(actor)
    steps = known.select_related("project").only("parent", "slug", "status", "title", "project").order_by("pk")
    return [Prefetch("subtasks", steps, "known_steps"), Prefetch("parent", known.only("pk"), "known_parent")]


def known_as_a_step_of(actor: Actor, parent_id: int) -> Q:
    """The actor must know of both tasks, and see one of them whole."""
    if whole_tasks(actor).filter(pk=parent_id).exists():
        return Q(parent=parent_id)
    return Q(parent=parent_id) & seen_whole_by(actor) if knows_task(actor, parent_id) else Q(pk__in=[])
