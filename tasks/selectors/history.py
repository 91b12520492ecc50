"""Reports and remarks. Through a task, nobody reads the words of a role that could not have written to them."""

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet

from portal.actors import Actor
from portal.models import Role
from tasks.models import Remark, Report
from tasks.selectors.tasks import member_at, whole_tasks


def audible_to(actor: Actor) -> Q:
    role = actor.role
    if role is None:
        return Q()
    if role.is_member:
        return Q(author=None) | Q(author=role) | Q(author__project=role.project_id, author__is_lead=True)
    return Q(author=None) | ~member_at("author") | (Q(author__project=role.project_id) if role.is_lead else Q())


def reports_visible_to(actor: Actor) -> QuerySet[Report]:
    return Report.objects.filter(audible_to(actor), Exists(whole_tasks(actor).filter(pk=OuterRef("task"))))


def details_for(actor: Actor) -> list[Prefetch]:
    """What to load with tasks to show them whole."""
    return [
        Prefetch("reports", Report.objects.filter(audible_to(actor)).select_related("author__project")),
        Prefetch("remarks", Remark.objects.filter(audible_to(actor)).select_related("author__project", "person")),
        Prefetch("notify", Role.objects.select_related("project").order_by("pk")),
        Prefetch("dependencies"),
    ]
