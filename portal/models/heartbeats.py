from django.db import models
from django.utils.translation import gettext_lazy as _


class Heartbeat(models.Model):
    """When a kind of background process last showed that it works. In the database, so any machine can read it."""

    class Process(models.TextChoices):
        BEAT = "beat", _("beat")
        WORKER = "worker", _("worker")

    process = models.CharField(primary_key=True, max_length=20, choices=Process)
    seen_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.process


class Uptime(models.Model):
    """One row: the stretch of time in which the portal has been serving without a break."""

    since = models.DateTimeField()
    seen_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Serving since {self.since}"
