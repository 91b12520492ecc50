from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps
from django.utils.translation import gettext_lazy as _


class PortalConfig(AppConfig):
    name = "portal"
    verbose_name = _("Address book")

    def ready(self) -> None:
        import portal.celery  # noqa: F401  Jobs sent from any process must find this app.
        from portal.imports import kinds
        from portal.services.importing import BOOK

        kinds.register(BOOK)


class PortalAdminConfig(admin_apps.AdminConfig):
    default = False
    default_site = "portal.admin_site.PortalSite"
