"""Making several tasks at once, all or none."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from typing import Any

from portal import limits
from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.errors import Invalid, Refusal
from portal.refs import Kind
from tasks.errors import DependencyCycle
from tasks.models import Task
from tasks.services.commissioning import create_task, lock_boards_for
from tasks.services.permissions import require_not_member
from tasks.services.subtasks import lock_parent

# The arguments of `create_task`, and a `key` that the `depends_on` of other steps may name.
Step = Mapping[str, Any]


@write_transaction
def create_plan(*, actor: Actor, steps: Sequence[Step], parent: int | None = None) -> list[Task]:
    require_not_member(actor)
    require_plan_size(steps)
    places = _places_by_key(steps)
    needs = [_needs(place, step, places) for place, step in enumerate(steps)]
    _require_no_cycle(steps, [others for others, _tasks in needs])
    lock_boards_for(actor, steps, parent, {pk for _others, tasks in needs for pk in tasks})
    if parent:
        lock_parent(actor, parent)  # Here a refusal is not blamed on the first step.
    made: dict[int, Task] = {}

    def make(place: int) -> Task:
        """In the order given, except that a step comes after those that it depends on."""
        if place not in made:
            others, tasks = needs[place]
            depends_on = [*tasks, *(make(other).pk for other in others)]
            fields = {name: value for name, value in steps[place].items() if name not in ("key", "depends_on")}
            with naming_step(place, steps[place]):
                made[place] = create_task(actor=actor, parent=parent, depends_on=depends_on, **fields)
        return made[place]

    return [make(place) for place in range(len(steps))]


def require_plan_size(steps: Sequence[object]) -> None:
    if not steps:
        raise Invalid.field("tasks", "A plan needs at least one step.")
    if len(steps) > limits.PLAN_STEPS:
        with naming_step(limits.PLAN_STEPS, steps[limits.PLAN_STEPS]):
            message = f"A plan has at most {limits.PLAN_STEPS} steps, and this has {len(steps)}. Send it in parts."
            raise Invalid.field("tasks", message)


@contextmanager
def naming_step(place: int, step: object) -> Iterator[None]:
    """Add to any refusal which step it is about. The step may be anything that a caller sent."""
    try:
        yield
    except Refusal as refusal:
        given = step if isinstance(step, Mapping) else {}
        key, title = (str(given.get(one) or "")[: limits.SLUG_CHARS] for one in ("key", "title"))
        name = f" ({key or title})" if key or title else ""
        refusal.detail = f"Step {place + 1}{name}: {refusal.detail} No task was made."
        refusal.extra |= {"step": place + 1, "key": key or None}
        raise


def _places_by_key(steps: Sequence[Step]) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, step in enumerate(steps):
        if (key := step.get("key")) and places.setdefault(key, place) != place:
            with naming_step(place, step):
                raise Invalid.field("key", f"Step {places[key] + 1} has this key too. Give each step its own.")
    return places


def _needs(place: int, step: Step, places: dict[str, int]) -> tuple[list[int], list[int]]:
    """The places of the steps that it depends on, and the ids of the tasks."""
    others, tasks = [], []
    with naming_step(place, step):
        for name in step.get("depends_on", ()):
            if name in places:
                others.append(places[name])
            elif str(name) in places:
                message = f'{name} could be a key or a task. Write "{name}" for the key, or "#{name}" for the task.'
                raise Invalid.field("depends_on", message)
            else:
                tasks.append(_task_id(name))
    return others, tasks


def _task_id(name: str | int) -> int:
    try:
        return Kind.TASK.parse(name)
    except ValueError:
        message = f"No step has the key `{str(name)[: limits.SLUG_CHARS]}`. Name a step's key, or a task such as #7."
        raise Invalid.field("depends_on", message) from None


def _require_no_cycle(steps: Sequence[Step], needs: list[list[int]]) -> None:
    try:
        TopologicalSorter(dict(enumerate(needs))).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        path = [steps[place]["key"] for place in cycle]
        with naming_step(cycle[0], steps[cycle[0]]):
            detail = f"These steps would wait on each other for ever: {' → '.join(path)}. Remove one of the links."
            raise DependencyCycle(detail, path=path) from None
