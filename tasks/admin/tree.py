"""A task's steps, and theirs, for its page. Each level costs one query."""

from dataclasses import dataclass, field

from portal.actors import Actor
from portal.refs import Kind
from tasks.models import Dependency, Task, TaskStatus
from tasks.selectors.progress import load_progress
from tasks.selectors.tasks import whole_tasks, with_parties

STEPS = 300


@dataclass
class Branch:
    task: Task
    # The refs of its dependencies that are not closed.
    waits_on: list[str] = field(default_factory=list)
    branches: list["Branch"] = field(default_factory=list)


@dataclass(frozen=True)
class Tree:
    branches: list[Branch]
    is_cut: bool


def tree_of(actor: Actor, task: Task) -> Tree:
    """Only the steps that this person may read."""
    root = Branch(task)
    shown: dict[int | None, Branch] = {task.pk: root}
    level, room = [task], STEPS
    while level and room >= 0:
        steps = with_parties(whole_tasks(actor).filter(parent__in=level)).defer("description", "done_when")
        found = list(steps.order_by("pk")[: room + 1])
        level, room = found[:room], room - len(found)
        for step in level:
            shown[step.pk] = Branch(step)
            shown[step.parent_id].branches.append(shown[step.pk])
    if root.branches:
        load_progress(actor, [branch.task for branch in shown.values()])
        unmet = Dependency.objects.filter(task__in=shown).exclude(needs__status=TaskStatus.CLOSED)
        for waiter, needed in unmet.order_by("needs_id").values_list("task", "needs"):
            shown[waiter].waits_on.append(Kind.TASK.ref(needed))
    return Tree(root.branches, is_cut=room < 0)
