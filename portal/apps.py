from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps
from django.db.backends.signals import connection_created
from django.utils.translation import gettext_lazy as _

from portal.conf.databases import set_up_session
from portal.extensions import declared


class PortalConfig(AppConfig):
    name = "portal"
    verbose_name = _("Address book")

    def ready(self) -> None:
        import portal.celery  # noqa: F401  Jobs sent from any process must find this app.

        connection_created.connect(set_up_session)
        for plug_in in declared("plug_in"):
            plug_in()


class PortalAdminConfig(admin_apps.AdminConfig):
    default = False
    default_site = "portal.admin_site.PortalSite"

    def ready(self) -> None:
        # Before Django imports each `admin` module, so that what one of those registers comes after ours.
        for plug_into_admin in declared("plug_into_admin"):
            plug_into_admin()
        super().ready()
