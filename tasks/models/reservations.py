from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from portal import limits
from portal.models import Project, Role
from portal.refs import Kind
from tasks.models.tasks import Task


class Reservation(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False, verbose_name=_("project"))
    role = models.ForeignKey(Role, models.PROTECT, related_name="+", db_index=False)
    paths = models.JSONField()
    reason = models.CharField(max_length=limits.LINE_CHARS, blank=True)
    task = models.ForeignKey(Task, models.PROTECT, null=True, related_name="+")
    # It holds the task's own `paths`, and came with the claim.
    by_claim = models.BooleanField(default=False)
    # The task's lineage, if the role held the task. The reservation is then not in the way of that task or its steps.
    lineage = models.TextField(blank=True)
    # Null while it lasts as long as its task is held or handed in.
    expires_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(_("created"), default=timezone.now)

    class Meta:
        verbose_name = _("reservation")
        verbose_name_plural = _("reservations")
        indexes = [
            models.Index(name="reservation_live", fields=["project", "id"], condition=Q(ended_at=None)),
            models.Index(name="reservation_due", fields=["expires_at"], condition=Q(ended_at=None)),
        ]

    def __str__(self) -> str:
        return self.ref

    @property
    def ref(self) -> str:
        return Kind.RESERVATION.ref(self.pk)

    @property
    def why(self) -> str:
        return self.reason or (self.task.title if self.task else "")

    @property
    def lease_expires_at(self) -> datetime | None:
        return self.expires_at or (self.task.lease_expires_at if self.task else None)


class HeldKey(models.Model):
    """One of `paths.keys_held`, until its reservation ends."""

    reservation = models.ForeignKey(Reservation, models.CASCADE, related_name="keys")
    digest = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return str(self.digest)


class WantedKey(models.Model):
    """One of `paths.keys_wanted`, until its task ends."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="+")
    digest = models.BigIntegerField()
    # The ids from the top of the task's plan down to the task, as in `3/7/`.
    lineage = models.TextField()

    def __str__(self) -> str:
        return str(self.digest)
