"""All that runs add to the lower apps."""

from messaging.services.confirmations import approved_always, confirmation_ended
from messaging.services.notifications import register_events
from portal.monitoring.metrics import gauges_for
from portal.services.changes import settings_changed
from portal.services.roles import roles_archived
from portal.services.tokens import token_revoked
from runs import events, metrics
from runs.services import permissions, standing, stopping
from tasks.hooks import claim_lost

API_ROUTES = "runs.api.routes"


def plug_in() -> None:
    register_events(events.EVENTS)
    gauges_for.register(metrics.gauges)
    settings_changed.register(stopping.follow_settings)
    roles_archived.register(stopping.stop_runs_of)
    token_revoked.register(stopping.stop_runs_started_with)
    approved_always.register(standing.allow_always)
    confirmation_ended.register(permissions.close_unless_approved)
    claim_lost.register(stopping.stop_run_that_lost)
