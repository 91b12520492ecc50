"""Which tasks an actor may see, and how much of each."""

from collections.abc import Collection

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, When
from django.utils import timezone
from django.utils.translation import gettext as _

from messaging.models import Confirmation, ConfirmationStatus
from portal.actors import Actor
from portal.errors import NotFound
from portal.models import Project, Role, Topology
from portal.refs import Kind
from portal.selectors.book import responsible_for
from tasks.models import Review, Task, TaskStatus
from tasks.models.tasks import READY, UNFINISHED


def seen_whole_by(actor: Actor) -> Q:
    role = actor.role
    if role is None:
        return responsible_for(actor, "project", "origin")
    if role.is_member:
        # It keeps sight of what it took before its project became a hub team.
        return Q(assignee=role) | Q(assignee=None, worker=role)
    notified = Task.notify.through.objects.filter(task=OuterRef("pk"), role=role)
    return Q(project=role.project_id) | Q(commissioner=role) | Q(Exists(notified))


def whole_tasks(actor: Actor) -> QuerySet[Task]:
    return Task.objects.filter(seen_whole_by(actor))


def tasks_visible_to(actor: Actor) -> QuerySet[Task]:
    """With `is_card` set on those of which the actor may know only the number, slug, project and status."""
    if actor.role is None or actor.role.is_member:
        return whole_tasks(actor)
    return Task.objects.annotate(is_card=Case(When(seen_whole_by(actor), then=False), default=True))  # type: ignore[no-redef]


def with_parties(tasks: QuerySet[Task]) -> QuerySet[Task]:
    return tasks.select_related(
        "project", "assignee__project", "commissioner__project", "worker__project", "person", "approved_by"
    )


def get_task(actor: Actor, task_id: int, *, lock: bool = False) -> Task:
    tasks = tasks_visible_to(actor)
    if lock:
        # Apart from the read: after waiting for a lock, PostgreSQL renews the locked row but not those joined to it.
        list(Task.objects.filter(pk=task_id).select_for_update(no_key=True).values_list("pk"))
    try:
        return with_parties(tasks).get(pk=task_id)
    except Task.DoesNotExist:
        raise NotFound(_("There is no task %(ref)s that you can see.") % {"ref": Kind.TASK.ref(task_id)}) from None


def knows_task(actor: Actor, task_id: int) -> bool:
    return tasks_visible_to(actor).filter(pk=task_id).exists()


def task_statuses(task_ids: Collection[int]) -> dict[int, str]:
    return dict(Task.objects.filter(pk__in=task_ids).values_list("pk", "status"))


def ready_queues(role: Role) -> list[QuerySet[Task]]:
    """The role's own ready tasks and those for anyone. Kept apart, each is one range of an index, in claim order."""
    # Each has one assignee, but PostgreSQL does not take IS NULL as fixing a column, and would sort the range.
    ready = Task.objects.filter(READY, project=role.project_id).order_by("assignee_id", "priority", "id")
    return [ready.filter(assignee=role)] + ([] if role.is_member else [ready.filter(assignee=None)])


def has_room(project: Project) -> bool:
    most = project.max_active_tasks
    return most is None or Task.objects.filter(project=project, status=TaskStatus.IN_PROGRESS).count() < most


def held_by(role: Role) -> QuerySet[Task]:
    return Task.objects.filter(worker=role, status=TaskStatus.IN_PROGRESS)


def overdue() -> Q:
    return Q(deadline__lte=timezone.now(), status__in=UNFINISHED)


def member_at(field: str) -> Q:
    return Q(**{f"{field}__project__topology": Topology.HUB, f"{field}__is_lead": False})


def awaits_a_persons_review() -> Q:
    """Submitted work that asked for a person, or whose commissioner cannot judge it."""
    return Q(status=TaskStatus.SUBMITTED) & (
        Q(review=Review.HUMAN)
        | Q(commissioner=None)
        | Q(commissioner=F("worker"))
        | Q(commissioner__archived=True)
        | Q(commissioner__project__archived=True)
        # These two arise when a project becomes a hub team, or changes its hub, after the task was made.
        | member_at("commissioner")
        | (member_at("worker") & Q(origin__isnull=False))
    )


def reviewing_role(task: Task) -> Role | None:
    """Who may accept this submitted task, besides a person."""
    return None if Task.objects.filter(awaits_a_persons_review(), pk=task.pk).exists() else task.commissioner


def questions_holding_the_lease() -> QuerySet[Confirmation]:
    """For a subquery on tasks: the pending confirmations that keep the outer task's lease from running out."""
    return Confirmation.objects.filter(
        Q(asker=OuterRef("worker")) | Q(project=OuterRef("project"), asker__is_lead=True),
        task_id=OuterRef("pk"),
        status=ConfirmationStatus.PENDING,
    )
