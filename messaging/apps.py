from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class MessagingConfig(AppConfig):
    name = "messaging"
    verbose_name = _("Letters")

    def ready(self) -> None:
        from messaging.services import confirmations, dead_letters, inbox
        from portal.api.me import facts_about
        from portal.services.roles import roles_archived

        roles_archived.register(dead_letters.fail_letters_to)
        roles_archived.register(confirmations.withdraw_all_from)
        facts_about.register(inbox.unread_count)
