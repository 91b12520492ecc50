from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from messaging.models import Confirmation
from portal import limits
from portal.models import Project, Role
from portal.refs import Kind
from runs.models.runs import Run


class CallKind(models.TextChoices):
    COMMAND = "command"
    TOOL = "tool"


class Match(models.TextChoices):
    EXACT = "exact", _("Exactly this command")
    PREFIX = "prefix", _("Any simple command that begins with these words")


class StandingPermission(models.Model):
    """A person's yes to a command, whenever it is asked for. With no role, it is for all of the project's."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", verbose_name=_("project"))
    role = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", verbose_name=_("role"))
    command = models.TextField()
    match = models.CharField(max_length=8, choices=Match)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True)
    # The row stays, so that the audit trail's refs still say what was allowed.
    removed_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("standing permission")
        verbose_name_plural = _("standing permissions")

    def __str__(self) -> str:
        return self.ref

    @property
    def ref(self) -> str:
        return Kind.PERMISSION.ref(self.pk)


class PermissionRequest(models.Model):
    """The call that a relayed confirmation asks about, exactly as the runner sent it."""

    confirmation = models.OneToOneField(Confirmation, models.PROTECT, primary_key=True, related_name="permission")
    # The first run that asked.
    run = models.ForeignKey(Run, models.PROTECT, related_name="+")
    role = models.ForeignKey(Role, models.PROTECT, related_name="+", db_index=False)
    kind = models.CharField(max_length=8, choices=CallKind)
    # A tool's name. A command has none.
    title = models.TextField(blank=True)
    # The command, or the tool's diff or arguments.
    text = models.TextField(blank=True)
    folder = models.TextField(blank=True)
    fingerprint = models.CharField(max_length=64)
    # It can allow nothing any more: its approval was used or has lapsed, or it ended without one.
    closed = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(name="permission_open", fields=["role", "fingerprint"], condition=Q(closed=False))]

    def __str__(self) -> str:
        return Kind.CONFIRMATION.ref(self.pk)


class PermissionCall(models.Model):
    """One time that a program asked. A runner that repeats the question gets the same answer, and spends nothing."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    # The runner's random name for it.
    key = models.CharField(max_length=limits.LINE_CHARS)
    fingerprint = models.CharField(max_length=64)
    # With none, a standing permission allowed it.
    request = models.ForeignKey(PermissionRequest, models.PROTECT, null=True, related_name="calls")
    allowed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(name="permission_call_once", fields=["run", "key"])]

    def __str__(self) -> str:
        return self.key
