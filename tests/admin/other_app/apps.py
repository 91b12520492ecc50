from django.apps import AppConfig


class OtherConfig(AppConfig):
    name = "tests.admin.other_app"

    def ready(self):
        from messaging.services.notifications import EventKind, register_events

        register_events({"note.pinned": EventKind(label="A note is pinned", wording="{who} pinned one in {project}")})
