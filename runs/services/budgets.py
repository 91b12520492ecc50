from messaging.services.notifications import notify
from portal.actors import SYSTEM
from portal.models import Project, Role
from portal.services import audit
from runs.models import BudgetStop
from runs.selectors.budgets import day_began, limit_reached


def stop_at_a_limit(role: Role) -> BudgetStop | None:
    """For a role that has work waiting. People are told once for each limit that they set, not for each attempt."""
    for holder in (role.project, role):
        if limit := limit_reached(holder):
            own = None if isinstance(holder, Project) else role
            stop, is_new = BudgetStop.objects.get_or_create(
                project=role.project, role=own, day=day_began().date(), defaults={"limit": limit}
            )
            if is_new:
                audit.record(actor=SYSTEM, verb="reached a limit", subject=holder, limit=limit)
                notify(
                    event="budget.reached",
                    project_ids=[role.project_id],
                    who=role,
                    about=holder.address,
                    title=f"{holder.address}: {limit}",
                    path="/admin/",
                    data={"limit": limit},
                )
            return stop
    return None


def lift_stops(holder: Role | Project) -> None:
    """After a person changed its limits."""
    project, role = (holder, None) if isinstance(holder, Project) else (holder.project, holder)
    stops = BudgetStop.objects.filter(project=project, role=role)
    if limit := limit_reached(holder):
        stops.update(limit=limit)
    else:
        stops.delete()
