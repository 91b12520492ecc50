"""A change of hub. The old one is a member now, which may neither steer nor review."""

from django.db.models import F, Q

from portal.actors import Actor
from portal.db.turns import update_each
from portal.models import Role
from portal.refs import Kind
from portal.services import audit
from tasks.models import Task, TaskStatus
from tasks.models.tasks import UNFINISHED
from tasks.services.locks import lock_boards


def hand_over(*, actor: Actor, old: Role, new: Role) -> None:
    if not new.is_hub:
        return
    lock_boards(new.project_id)
    # Its own work is with a person already, and stays there.
    own_work = Q(status=TaskStatus.SUBMITTED, worker=old, commissioner=F("worker"))
    its_tasks = Task.objects.filter(Q(commissioner=old) | Q(reviewer=old), status__in=UNFINISHED).exclude(own_work)
    lock_boards(*its_tasks.values_list("project", flat=True).distinct())
    passed = dict(its_tasks.order_by("pk").values_list("pk", "project"))
    # Left with a member, the review falls to the commissioner, and for its own work to a person.
    to_review = Task.objects.filter(reviewer=old).exclude(assignee=new).exclude(worker=new)
    update_each(to_review, list(passed), reviewer=new)
    update_each(Task.objects.filter(commissioner=old), list(passed), commissioner=new)
    named = [audit.Named(Kind.TASK.ref(pk), project_id) for pk, project_id in passed.items()]
    audit.record_any_number(actor, named, verb="passed on")
