from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class GovernanceConfig(AppConfig):
    name = "governance"
    verbose_name = _("Memory")

    def ready(self) -> None:
        from governance import notices
        from governance.selectors.memory import in_force_for
        from governance.services import upkeep
        from messaging.services.notifications import register_events
        from portal.db.search import keep_indexed
        from portal.refs import Kind
        from portal.selectors import search
        from tasks.hooks import task_ended

        register_events(notices.EVENTS)
        keep_indexed(self.get_model("Memory"), "text", "key", "why_it_matters", slot=3)
        search.register("memory", in_force_for, "text", ref=Kind.MEMORY)
        task_ended.register(upkeep.clear_buffer_of)
