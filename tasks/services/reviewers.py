"""Who may be named to review a task, and who may change that."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db.models import Q
from django.utils.translation import gettext as _

from portal.actors import SYSTEM, Actor
from portal.db.follow_ups import follow_up
from portal.errors import HubOnly, Invalid, PersonRequired
from portal.models import Project, Role
from portal.selectors.addresses import means_human, require_active, resolve_role
from portal.services.contact import may_reach
from portal.text.spelling import fold
from tasks.models import Review, Task, TaskStatus
from tasks.models.tasks import UNFINISHED
from tasks.selectors.tasks import reviewers_around, reviewing_role
from tasks.services.lifecycle import alert, announce
from tasks.services.locks import lock_boards, lock_tasks
from tasks.services.steps import wake_reviewer


def resolve_reviewer(actor: Actor, address: str, project: Project) -> Role:
    """A bare name is first one of the roles of the task's project."""
    if means_human(address):
        raise Invalid.field("reviewer", _("For a person's review, set the review to “human” and name no reviewer."))
    role = project.roles.filter(key=fold(address).strip()).first() or resolve_role(actor, address)
    require_active(role)
    return role


def require_fit_reviewer(task: Task, *, newly_named: bool = True) -> None:
    reviewer = task.reviewer
    if (task.review == Review.PEER) != (reviewer is not None):
        raise Invalid.field("reviewer", _("A peer review needs a reviewer, and no other review has one."))
    if reviewer is None or (reviewer.is_member and not newly_named):  # That review falls to the commissioner.
        return
    if reviewer in (task.assignee, task.worker) or (task.pk and task.reports.filter(author=reviewer).exists()):
        message = _("%(role)s cannot both do this task and review it. Name another role for one of the two.")
        raise Invalid.field("reviewer", message % {"role": reviewer})
    taker = task.holder or task.assignee
    if reviewer.is_member:
        hub = reviewer.project.lead.address
        message = _("%(member)s is a member of a hub team and sees only its own tasks. Name %(hub)s as the reviewer.")
        raise HubOnly(message % {"member": reviewer, "hub": hub}, hub=hub)
    if taker and not may_reach(reviewer, taker):
        hub = task.project.lead.address
        message = _("%(member)s works only with its hub. Name %(hub)s as the reviewer.")
        raise HubOnly(message % {"member": taker, "hub": hub}, hub=hub)


def require_may_change_reviewer(role: Role, task: Task) -> None:
    """Call it before the change. No role picks who judges its own work, or takes a review away from a person."""
    doers = (task.assignee, task.worker)
    fell_to_a_person = task.status == TaskStatus.SUBMITTED and reviewing_role(task) is None
    falls_to_a_person = task.review == Review.COMMISSIONER and task.commissioner in doers
    if task.review != Review.NONE and (role in doers or task.person_id or fell_to_a_person or falls_to_a_person):
        raise PersonRequired(f"Only a person can change who reviews {task.ref}. Ask for it with POST /confirmations.")


def pass_review_on(actor: Actor, task: Task) -> None:
    """The submitted task has another reviewer than before."""
    if task.waits_for_runner:
        return
    if reviewing_role(task):
        announce(actor, task, "review_passed")
        wake_reviewer(task)
    else:
        alert(actor, task, "needs_review")


@contextmanager
def passing_reviews_on(project: Project) -> Iterator[None]:
    """Tells whoever has come to review submitted work through a change to this project's team."""
    given_out = Task.objects.filter(Q(origin=project) | Q(reviewer__project=project), status__in=UNFINISHED)
    lock_boards(project.pk, *given_out.values_list("project", flat=True).distinct())
    before = reviewers_around(project)
    yield
    passed = [pk for pk, reviewer in reviewers_around(project).items() if reviewer != before.get(pk, reviewer)]
    _tell_new_reviewers(SYSTEM, passed)


@follow_up("tell new reviewers")
def _tell_new_reviewers(actor: Actor, task_ids: Sequence[int]) -> None:
    for task in lock_tasks(task_ids):
        if task.status == TaskStatus.SUBMITTED:
            pass_review_on(actor, task)
