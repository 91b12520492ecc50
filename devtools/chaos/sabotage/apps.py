from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save


class SabotageConfig(AppConfig):
    name = "devtools.chaos.sabotage"

    def ready(self) -> None:
        from messaging.models import Letter, Notification
        from portal.models import IdempotencyKey

        def forget(sender: Any, instance: Any, **kwargs: Any) -> None:
            sender.objects.filter(pk=instance.pk).delete()

        def spoil(instance: Letter, created: bool, **kwargs: Any) -> None:
            if created and instance.pk % 5 == 0:  # Loses agents' letters, and the portal's own.
                forget(Letter, instance)
            if created:  # Gives out claimed letters again, and drops the outbox.
                claimed = Letter.objects.filter(status="in_progress", attempt=1)
                claimed.update(status="unread", lease_expires_at=None)
                Notification.objects.filter(status="pending").delete()

        post_save.connect(forget, IdempotencyKey, weak=False)
        post_save.connect(spoil, Letter, weak=False)
