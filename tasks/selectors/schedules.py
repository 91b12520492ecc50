from django.db.models import QuerySet
from django.utils.translation import gettext as _

from portal.actors import Actor
from portal.errors import NotFound
from portal.refs import Kind
from portal.selectors.book import responsible_for
from tasks.models import Schedule


def schedules_visible_to(actor: Actor) -> QuerySet[Schedule]:
    return Schedule.objects.filter(responsible_for(actor, "project")).select_related("project", "person")


def failing_schedules(actor: Actor) -> QuerySet[Schedule]:
    return schedules_visible_to(actor).filter(failing_since__isnull=False, project__archived=False)


def get_schedule(actor: Actor, schedule_id: int) -> Schedule:
    schedule = schedules_visible_to(actor).filter(pk=schedule_id).first()
    if schedule is None:
        raise NotFound(_("There is no schedule %(ref)s that you can see.") % {"ref": Kind.SCHEDULE.ref(schedule_id)})
    return schedule
