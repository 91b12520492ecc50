from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from portal import limits
from portal.actors import Actor
from portal.admin.actions import action
from portal.admin.base import PortalAdmin
from portal.admin.lists import project_filter
from portal.models import Project
from tasks.models import Reservation, Task
from tasks.selectors.reservations import in_the_way_of, live, reservations_visible_to
from tasks.services.reservations import release_reservation


@admin.register(Reservation)
class ReservationAdmin(PortalAdmin):
    row_template = "tasks/reservation_row.html"
    filters = [project_filter("project")]
    on_search_page = False

    def visible(self, actor: Actor) -> QuerySet[Reservation]:
        return reservations_visible_to(actor).filter(live())

    @action("<int:pk>/release/")
    def release(self, actor: Actor, item: Reservation) -> str:
        release_reservation(actor=actor, reservation_id=item.pk)
        return _("Released the paths that %(holder)s held.") % {"holder": item.role}


def held_in_project(actor: Actor, project: Project) -> dict[str, Any]:
    held = reservations_visible_to(actor).filter(live(), project=project)
    return {"held": held.order_by("-pk")[: limits.DEFAULT_PAGE]}


def holding_up(actor: Actor, task: Task) -> Reservation | None:
    """What keeps a ready task from its assignee or, with none, from some role."""
    found = in_the_way_of(task, task.assignee_id or 0) if task.paths and task.is_ready else None
    return found and reservations_visible_to(actor).filter(pk=found.pk).first()
