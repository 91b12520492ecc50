"""All that runs add to the lower apps."""

from operator import attrgetter

from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _

from messaging.services.confirmations import approved_always, confirmation_ended
from messaging.services.notifications import register_events
from messaging.services.revoking import confirmation_revoked
from messaging.telegram.cards import relayed_call
from portal.db.erasing import text_erased
from portal.models import Project, Role
from portal.monitoring.metrics import gauges_for
from portal.refs import Kind
from portal.selectors.digest import lines_about
from portal.services.changes import settings_changed
from portal.services.retention import forget_before
from portal.services.roles import roles_archived
from portal.services.tokens import token_revoked
from runs import events, metrics, telegram
from runs.selectors import digest
from runs.services import permissions, standing, stopping, transcripts, worktrees
from tasks.hooks import check_claim, claim_lost, expected_of
from tasks.models import Task

API_ROUTES = "runs.api.routes"


def plug_in() -> None:
    register_events(events.EVENTS)
    gauges_for.register(metrics.gauges)
    lines_about.register(digest.spending)
    settings_changed.register(stopping.follow_settings)
    roles_archived.register(stopping.stop_runs_of)
    token_revoked.register(stopping.stop_runs_started_with)
    approved_always.register(standing.allow_always)
    confirmation_ended.register(permissions.close_unless_approved)
    text_erased.register(permissions.withdraw_if_erased)
    text_erased.register(standing.remove_if_erased)
    text_erased.register(telegram.rewrite_if_erased)
    relayed_call.register(telegram.relayed_call)
    confirmation_revoked.register(permissions.close_revoked)
    forget_before.register(transcripts.forget_transcripts_before)
    expected_of.register(worktrees.expected_of)
    check_claim.register(worktrees.require_own_task)
    claim_lost.register(stopping.stop_run_that_lost)


def plug_into_admin() -> None:
    from messaging.admin.queue import endings, load_whole
    from portal.admin import registry
    from runs.admin import holdups, spending, urgency
    from runs.admin.permissions import waiting
    from runs.selectors.permissions import standing_visible_to
    from runs.selectors.runs import runs_visible_to

    registry.ref_titles[Kind.RUN] = registry.Title(runs_visible_to, Coalesce("task__title", "role__name"))
    registry.ref_titles[Kind.PERMISSION] = registry.Title(standing_visible_to, "command")
    registry.ref_pages[Kind.RUN] = "admin:runs_run_change"
    registry.ref_pages[Kind.PERMISSION] = "admin:runs_standingpermission_change"
    registry.sidebar.append(
        registry.Link(
            title=_("Team"),
            icon="groups",
            url_name="admin:runs_runnerstate_changelist",
            order=5,
            covers=("/admin/runs/",),
        )
    )
    registry.needs_you += holdups.SOURCES
    registry.needs_you.append(
        registry.Source(
            name="permission",
            label=_("Permission"),
            headline=attrgetter("subject"),
            project="project",
            waiting=waiting,
            template="runs/permission_card.html",
            prepare=load_whole,
            endings=endings,
        )
    )
    registry.urgencies += urgency.URGENCIES
    registry.held_up_by.append(urgency.tasks_of_roles)
    registry.sections += [
        registry.Section(model=Task, template="runs/of_task.html", load=spending.of_task),
        registry.Section(model=Role, template="runs/budget.html", load=spending.of_holder),
        registry.Section(model=Project, template="runs/budget.html", load=spending.of_holder),
    ]
    registry.panels.append(registry.Panel(order=35, template="runs/activity_spending.html", load=spending.of_period))
