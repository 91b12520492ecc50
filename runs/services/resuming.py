"""What a person does to let held work go on, or to stop hearing of it."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from portal.actors import Actor
from portal.db.transactions import write_transaction
from portal.errors import Conflict, Invalid
from portal.models import Project, Role
from portal.selectors.book import get_project, get_role
from portal.services import audit
from portal.services.projects import update_project
from portal.services.roles import update_role
from runs.models import Run, RunStatus
from runs.selectors.budgets import LIMITS, spent_today
from runs.selectors.holdups import runner_states_visible_to
from tasks.services.locks import lock_boards


@write_transaction
def resume_projects(*, actor: Actor, addresses: Iterable[str]) -> list[Project]:
    return [update_project(actor=actor, address=address, paused=False) for address in addresses]


@write_transaction
def raise_limit(*, actor: Actor, project: str, role: str, limit: str, to: int | Decimal) -> Role | Project:
    """The role's, or with no role the project's. A stale page never lowers what someone else has raised."""
    actor.require_person()
    whole = get_project(actor, project, lock=True)
    holder = get_role(whole, role) if role else whole
    most, spent = getattr(holder, limit), getattr(spent_today(holder), LIMITS[limit]) or 0
    if most is None:
        raise Invalid.field(limit, _("Someone has removed this limit, so nothing was changed."))
    if to <= max(most, spent):
        detail = _("Give more than %(least)s, which is already allowed or spent today.")
        raise Invalid.field(limit, detail % {"least": f"{Decimal(max(most, spent)).normalize():f}"})
    change: dict[str, Any] = {limit: to}
    if role:
        return update_role(actor=actor, project=project, name=role, **change)
    return update_project(actor=actor, address=project, **change)


@write_transaction
def forget_runner(*, actor: Actor, role: Role) -> None:
    """The role is as one that never had a runner, until one serves it again."""
    lock_boards(role.project_id)
    if state := runner_states_visible_to(actor).filter(role=role).first():
        if state.has_runner or Run.objects.filter(role=role, status=RunStatus.RUNNING).exists():
            detail = _("%(address)s has a runner or a live run, so nothing was changed. Stop its runner first.")
            raise Conflict(detail % {"address": role.address})
        state.delete()
        audit.record(actor=actor, verb="changed", subject=role, uses_a_runner=False)
