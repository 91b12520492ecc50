from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class GovernanceConfig(AppConfig):
    name = "governance"
    verbose_name = _("Memory")

    def ready(self) -> None:
        from governance import notices
        from governance.services import upkeep
        from messaging.services.notifications import register_events
        from tasks.hooks import task_ended

        register_events(notices.EVENTS)
        task_ended.register(upkeep.clear_buffer_of)
