"""Which tasks an actor may see, and how much of each."""

from collections.abc import Collection
from functools import reduce
from operator import or_

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When
from django.utils import timezone
from django.utils.translation import gettext as _

from messaging.models import Confirmation, ConfirmationStatus
from portal.actors import Actor
from portal.db.prepared import AnyRow, Select, Slot
from portal.errors import NotFound
from portal.models import Project, Role
from portal.refs import Kind
from portal.selectors.prepared import SelectFor
from tasks.models import Review, Task, TaskStatus
from tasks.models.tasks import READY, READY_WHEN_DUE, UNDER_REVIEW, UNFINISHED
from tasks.privacy import member_at, seen_whole_by
from tasks.selectors.reservations import paths_are_free


def whole_tasks(actor: Actor) -> QuerySet[Task]:
    return Task.objects.filter(seen_whole_by(actor))


def tasks_visible_to(actor: Actor) -> QuerySet[Task]:
    """With `is_card` set on those of which the actor may know only the card."""
    if actor.role is None or actor.role.is_member:
        return whole_tasks(actor)
    return Task.objects.annotate(is_card=Case(When(seen_whole_by(actor), then=False), default=True))  # type: ignore[no-redef]


def with_parties(tasks: QuerySet[Task]) -> QuerySet[Task]:
    roles = ("assignee__project", "commissioner__project", "worker__project", "reviewer__project")
    return tasks.select_related("project", *roles, "person", "approved_by")


def get_task(actor: Actor, task_id: int, *, lock: bool = False) -> Task:
    if lock:
        # Apart from the read: after waiting for a lock, PostgreSQL renews the locked row but not those joined to it.
        _row_lock(task=task_id)
    for task in _visible_task(actor, task=task_id):
        return task
    raise NotFound(_("There is no task %(ref)s that you can see.") % {"ref": Kind.TASK.ref(task_id)})


@Select
def _row_lock() -> QuerySet[Task, tuple[int]]:
    return Task.objects.filter(pk=Slot("task")).select_for_update(no_key=True).values_list("pk")


@SelectFor
def _visible_task(actor: Actor) -> QuerySet[Task]:
    return with_parties(tasks_visible_to(actor)).filter(pk=Slot("task"))


def knows_task(actor: Actor, task_id: int) -> bool:
    return tasks_visible_to(actor).filter(pk=task_id).exists()


def task_statuses(task_ids: Collection[int]) -> dict[int, str]:
    return dict(Task.objects.filter(pk__in=task_ids).values_list("pk", "status"))


def ready_queues(role: Role, now: Slot | None = None) -> list[QuerySet[Task]]:
    """The role's own ready tasks and those for anyone. Kept apart, each is one range of an index, in claim order."""
    takers = [Q(assignee=role)] + ([] if role.is_member else [Q(assignee=None) & ~Q(reviewer=role)])
    here = Task.objects.filter(paths_are_free(role.pk, now), project=role.project_id)
    # The first two columns are fixed, but PostgreSQL does not take IS NULL as fixing one, and would sort the range.
    swept = here.filter(READY).order_by("postponed_until", "assignee_id", "priority", "id")
    # A short range, since beat moves these to the others.
    just_due = here.filter(READY_WHEN_DUE, reduce(or_, takers), postponed_until__lte=now or timezone.now())
    return [*map(swept.filter, takers), just_due.order_by("priority", "id")]


def ready() -> Q:
    return READY_WHEN_DUE & (Q(postponed_until=None) | Q(postponed_until__lte=timezone.now()))


def waits_for_steps() -> Exists:
    return Exists(Task.objects.filter(parent=OuterRef("pk"), status__in=UNFINISHED))


def taking_a_place() -> QuerySet[Task]:
    """What `max_active_tasks` counts. A task that waits for its steps must leave room for them."""
    return Task.objects.filter(~waits_for_steps(), status=TaskStatus.IN_PROGRESS)


def has_room(project: Project) -> bool:
    most = project.max_active_tasks
    return most is None or taking_a_place().filter(project=project).count() < most


def held_by(role: Role) -> QuerySet[Task]:
    return Task.objects.filter(worker=role, status=TaskStatus.IN_PROGRESS)


def overdue() -> Q:
    return Q(deadline__lte=timezone.now(), status__in=UNFINISHED)


def awaits_a_peers_review() -> Q:
    """Submitted work whose named reviewer can judge it. Otherwise the review falls to the commissioner."""
    active = Q(reviewer__isnull=False, reviewer__archived=False, reviewer__project__archived=False)
    # A project may have become a hub team, or changed its hub, since the reviewer was named.
    in_touch = ~member_at("reviewer") & (~member_at("worker") | Q(reviewer__project=F("project")))
    return Q(status=TaskStatus.SUBMITTED) & active & in_touch & ~Q(reviewer=F("worker"))


def awaits_a_persons_review() -> Q:
    """Submitted work that asked for a person, or that neither a peer nor its commissioner can judge."""
    return (
        Q(status=TaskStatus.SUBMITTED)
        & ~awaits_a_peers_review()
        & (
            Q(review=Review.HUMAN)
            | Q(commissioner=None)
            | Q(commissioner=F("worker"))
            | Q(commissioner__archived=True)
            | Q(commissioner__project__archived=True)
            # These two arise when a project becomes a hub team, or changes its hub, after the task was made.
            | member_at("commissioner")
            | (member_at("worker") & Q(origin__isnull=False))
        )
    )


def awaits_review_by(role: Role) -> Q:
    as_commissioner = Q(commissioner=role) & ~awaits_a_peers_review() & ~awaits_a_persons_review()
    return UNDER_REVIEW & (as_commissioner | (Q(reviewer=role) & awaits_a_peers_review()))


def reviewing_role(task: Task) -> Role | None:
    """Who may accept this submitted task, besides a person."""
    if task.reviewer_id and _awaits_a_peer(task=task.pk):
        return task.reviewer
    return None if _awaits_a_person(task=task.pk) else task.commissioner


def reviewers_of(submitted: Collection[Task]) -> dict[int, Role | None]:
    """The `reviewing_role` of each, by the task's id, in two queries however many they are."""
    if len(submitted) <= 1:
        return {task.pk: reviewing_role(task) for task in submitted}
    ids = Task.objects.filter(pk__in=[task.pk for task in submitted]).values_list("pk", flat=True)
    for_peers, for_people = set(ids.filter(awaits_a_peers_review())), set(ids.filter(awaits_a_persons_review()))
    return {
        task.pk: task.reviewer if task.pk in for_peers else None if task.pk in for_people else task.commissioner
        for task in submitted
    }


@AnyRow
def _awaits_a_peer() -> QuerySet[Task]:
    return Task.objects.filter(awaits_a_peers_review(), pk=Slot("task"))


@AnyRow
def _awaits_a_person() -> QuerySet[Task]:
    return Task.objects.filter(awaits_a_persons_review(), pk=Slot("task"))


def reviewers_around(project: Project) -> dict[int, int | None]:
    """The id of `reviewing_role`, for each submitted task in which one of the project's roles has a part."""
    near = Q(project=project) | Q(commissioner__project=project) | Q(reviewer__project=project)
    submitted = Task.objects.filter(near, status=TaskStatus.SUBMITTED)
    for_peers = dict(submitted.filter(awaits_a_peers_review()).values_list("pk", "reviewer"))
    for_people = dict.fromkeys(submitted.filter(awaits_a_persons_review()).values_list("pk", flat=True))
    return dict(submitted.values_list("pk", "commissioner")) | for_people | for_peers


def questions_holding_the_lease() -> QuerySet[Confirmation]:
    """For a subquery on tasks: the pending confirmations that keep the outer task's lease from running out."""
    return Confirmation.objects.filter(
        Q(asker=OuterRef("worker")) | Q(project=OuterRef("project"), asker__is_lead=True),
        task_id=OuterRef("pk"),
        status=ConfirmationStatus.PENDING,
    )
