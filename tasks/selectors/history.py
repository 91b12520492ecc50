"""Reports and remarks."""

from django.db.models import Exists, OuterRef, Prefetch, QuerySet

from portal.actors import Actor
from portal.models import Role
from tasks.models import Remark, Report
from tasks.privacy import audible_to
from tasks.selectors.tasks import whole_tasks


def reports_visible_to(actor: Actor) -> QuerySet[Report]:
    return Report.objects.filter(audible_to(actor), Exists(whole_tasks(actor).filter(pk=OuterRef("task"))))


def audible_reports(actor: Actor) -> QuerySet[Report]:
    return Report.objects.filter(audible_to(actor)).select_related("author__project")


def details_for(actor: Actor) -> list[Prefetch]:
    """What to load with tasks to show them whole."""
    return [
        Prefetch("reports", audible_reports(actor)),
        Prefetch("remarks", Remark.objects.filter(audible_to(actor)).select_related("author__project", "person")),
        Prefetch("notify", Role.objects.select_related("project").order_by("pk")),
        Prefetch("dependencies"),
    ]
