from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class MessagingConfig(AppConfig):
    name = "messaging"
    verbose_name = _("Letters")

    def ready(self) -> None:
        from messaging import events, metrics
        from messaging.selectors.confirmations import confirmations_visible_to
        from messaging.selectors.letters import letters_to_claim, letters_visible_to
        from messaging.services import (
            confirmations,
            dead_letters,
            delivery,
            importing,
            inbox,
            notifications,
            retention,
            uploads,
        )
        from portal.backups import stored_names
        from portal.db.search import keep_indexed
        from portal.imports import kinds
        from portal.monitoring.metrics import gauges_for
        from portal.refs import Kind
        from portal.selectors import search
        from portal.selectors.me import facts_about
        from portal.selectors.work import work_for
        from portal.services.retention import forget_before
        from portal.services.roles import roles_archived

        keep_indexed(self.get_model("Letter"), "subject", "body", slot=0)
        keep_indexed(self.get_model("Confirmation"), "subject", "body", "feedback", slot=1)
        roles_archived.register(dead_letters.fail_letters_to)
        roles_archived.register(confirmations.withdraw_all_from)
        search.register("letter", letters_visible_to, "subject", "body", ref=Kind.LETTER)
        search.register("confirmation", confirmations_visible_to, "subject", "body", ref=Kind.CONFIRMATION)
        kinds.register(importing.MAILBOXES)
        stored_names.register(uploads.stored_names)
        gauges_for.register(metrics.gauges)
        forget_before.register(retention.forget_letters_before)
        facts_about.register(inbox.unread_count)
        work_for.register(letters_to_claim)
        notifications.register_events(events.EVENTS)
        confirmations.confirmation_asked.register(events.confirmation_asked)
        confirmations.confirmation_ended.register(events.confirmation_ended)
        delivery.letter_reached_people.register(events.letter_reached_people)
        delivery.letter_held.register(events.letter_held)
        dead_letters.letter_died.register(events.letter_died)
