from datetime import timedelta
from types import SimpleNamespace
from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import post_migrate, post_save
from django.utils import timezone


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
                claimed = Letter.objects.filter(status="in_progress", attempt=1, recipient__name="worker")
                claimed.update(status="unread", lease_expires_at=None)
                Notification.objects.filter(status="pending").delete()

        post_save.connect(forget, IdempotencyKey, weak=False)
        post_save.connect(spoil, Letter, weak=False)
        _spoil_runs()


def _spoil_runs() -> None:
    from messaging.models import Letter
    from runs.models import Run, TranscriptEntry
    from runs.selectors.runs import letters_held_by
    from runs.services import ending, starting

    def drop_constraint(**kwargs: Any) -> None:
        with connection.cursor() as cursor:
            cursor.execute("DROP INDEX IF EXISTS run_one_live_per_role")

    settle = vars(ending)["_settle_work"]

    def settle_badly(run: Run, how: ending.Ending) -> None:
        TranscriptEntry.objects.filter(run=run, number=2).delete()
        if letters_held_by(run).filter(attempt=1).exists():  # They are left to run out by themselves.
            letters_held_by(run).update(lease_expires_at=timezone.now() + timedelta(seconds=2))
        else:
            settle(run, how)

    def skip(instance: Letter, created: bool, **kwargs: Any) -> None:
        theirs = Letter.objects.filter(recipient__name="night")
        if created and theirs.count() == 1:
            theirs.filter(pk=instance.pk).update(status="done")

    post_save.connect(skip, Letter, weak=False)
    post_migrate.connect(drop_constraint, weak=False)
    vars(starting).update(RunStatus=SimpleNamespace(RUNNING="never"))  # A start sees no live run.
    vars(ending).update(_settle_work=settle_badly, revoke_child_token=lambda token: None)
