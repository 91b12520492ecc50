"""A change of hub. The old one is a member now, which may neither steer nor review."""

from django.db.models import F, Q

from portal.actors import Actor
from portal.models import Role
from portal.services import audit
from tasks.models import Task, TaskStatus
from tasks.models.tasks import UNFINISHED
from tasks.services.locks import lock_boards, lock_tasks


def hand_over(*, actor: Actor, old: Role, new: Role) -> None:
    if not new.is_hub:
        return
    lock_boards(new.project_id)
    # Its own work is with a person already, and stays there.
    own_work = Q(status=TaskStatus.SUBMITTED, worker=old, commissioner=F("worker"))
    its_tasks = Task.objects.filter(Q(commissioner=old) | Q(reviewer=old), status__in=UNFINISHED).exclude(own_work)
    tasks = lock_tasks(list(its_tasks.values_list("pk", flat=True)))
    for task in tasks:
        task.commissioner = new if task.commissioner == old else task.commissioner
        # Left with a member, the review falls to the commissioner, and for its own work to a person.
        if task.reviewer == old and new not in (task.assignee, task.worker):
            task.reviewer = new
        task.save(update_fields=["commissioner", "reviewer"])
    audit.record_each(actor=actor, verb="passed on", subjects=tasks)
