from collections.abc import Iterator

from prometheus_client import Metric

from messaging.models import ConfirmationStatus, LetterStatus, Notification, NotificationStatus
from messaging.selectors.confirmations import confirmations_visible_to
from messaging.selectors.letters import letters_visible_to
from portal.actors import Actor
from portal.monitoring.metrics import age_of_oldest, depths
from portal.selectors.book import responsible_for


def gauges(actor: Actor) -> Iterator[Metric]:
    unfinished = [LetterStatus.UNREAD, LetterStatus.IN_PROGRESS, LetterStatus.HELD, LetterStatus.DEAD]
    yield depths("portal_letters", "Unfinished letters.", letters_visible_to(actor), unfinished)

    pending = confirmations_visible_to(actor).filter(status=ConfirmationStatus.PENDING)
    yield depths("portal_confirmations", "Questions for a person.", pending, [ConfirmationStatus.PENDING])
    yield age_of_oldest("portal_oldest_pending_confirmation_seconds", "How long it has waited.", pending)

    outbox = Notification.objects.filter(responsible_for(actor, "channel__project"))
    waiting = [NotificationStatus.PENDING, NotificationStatus.SENDING]
    yield depths("portal_notifications", "Undelivered notifications.", outbox, [*waiting, NotificationStatus.FAILED])
    yield age_of_oldest("portal_outbox_lag_seconds", "The oldest one's age.", outbox.filter(status__in=waiting))
