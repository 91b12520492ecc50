from uuid import uuid4

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from portal import limits
from portal.db.encrypted import EncryptedTextField, Undecrypted
from portal.models import Project
from portal.refs import Kind
from portal.stored_text import in_english

TEST_EVENT = "channel.test"
HEALTH_FIELDS = ("failing_since", "errors", "dismissed_at")


class ChannelKind(models.TextChoices):
    APPRISE = "apprise", _("email or chat")
    WEBHOOK = "webhook", _("webhook")


class Channel(models.Model):
    """Where a project's events go. `url` and `secret` are never shown: `masked_url` is."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="channels", verbose_name=_("project"))
    name = models.CharField(_("name"), max_length=limits.NAME_CHARS)
    kind = models.CharField(_("kind"), max_length=8, choices=ChannelKind)
    url = EncryptedTextField()
    masked_url = models.TextField(_("destination"))
    secret = EncryptedTextField(blank=True, help_text="Signs a webhook's requests.")
    events = models.JSONField(_("events"), default=list)
    paused = models.BooleanField(_("paused"), default=False)
    removed = models.BooleanField(default=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    # Whoever gave the present URL.
    made_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)

    # Since when nothing has got through, tests included, and why the last attempt failed.
    failing_since = models.DateTimeField(null=True)
    errors = models.JSONField(default=list)
    # When a person took that out of "Needs you". It comes back if something newer fails.
    dismissed_at = models.DateTimeField(null=True)
    # A receiver that is down is asked once in a while, however much is queued for it.
    failures_in_a_row = models.PositiveIntegerField(default=0)
    rests_until = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("notification channel")
        verbose_name_plural = _("notification channels")
        constraints = [models.CheckConstraint(name="channel_kind", condition=Q(kind__in=ChannelKind.values))]

    def __str__(self) -> str:
        return self.name

    @property
    def ref(self) -> str:
        return Kind.CHANNEL.ref(self.pk)

    @property
    def default_name(self) -> str:
        return self.masked_url[: limits.NAME_CHARS]

    @property
    def needs_another_key(self) -> bool:
        return isinstance(self.url, Undecrypted) or isinstance(self.secret, Undecrypted)

    def forget_failures(self) -> None:
        self.failing_since, self.errors, self.dismissed_at = None, [], None


class NotificationStatus(models.TextChoices):
    PENDING = "pending", _("waiting")
    SENDING = "sending", _("sending")
    DELIVERED = "delivered", _("delivered")
    FAILED = "failed", _("failed")
    DISMISSED = "dismissed", _("not delivered")


_SENDING = Q(status=NotificationStatus.SENDING)


class Notification(models.Model):
    """A row of the outbox: one event for one channel, worded when it happened."""

    channel = models.ForeignKey(Channel, models.CASCADE, related_name="notifications", db_index=False)
    delivery_id = models.UUIDField(default=uuid4)
    event = models.CharField(_("event"), max_length=limits.SLUG_CHARS)
    about = models.TextField(help_text="The ref of the object.")
    headline = models.TextField(help_text="The portal's own words.")
    # Whom the headline names, as sentences, so that a page can word it in its reader's language.
    who = models.JSONField(default=list)
    title = models.TextField(blank=True, help_text="An agent's words.")
    path = models.TextField()
    data = models.JSONField(default=dict)
    created_at = models.DateTimeField(_("created"), default=timezone.now)

    status = models.CharField(
        _("status"), max_length=12, choices=NotificationStatus, default=NotificationStatus.PENDING
    )
    attempt = models.PositiveIntegerField(_("attempts"), default=0)
    due_at = models.DateTimeField(default=timezone.now)
    lease_expires_at = models.DateTimeField(null=True)
    failing_since = models.DateTimeField(null=True)
    # Why the last attempt failed: sentences of `messaging/senders/failures.py`.
    errors = models.JSONField(_("error"), default=list)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("notification")
        verbose_name_plural = _("notifications")
        indexes = [
            models.Index(name="notification_by_channel", fields=["channel", "id"]),
            models.Index(name="notification_queue", fields=["status", "channel", "id"]),
            models.Index(name="notification_ended", fields=["status", "ended_at"]),
        ]
        constraints = [
            models.CheckConstraint(name="notification_status", condition=Q(status__in=NotificationStatus.values)),
            models.CheckConstraint(
                name="notification_leased_while_sending",
                condition=(_SENDING & Q(lease_expires_at__isnull=False))
                | (~_SENDING & Q(lease_expires_at__isnull=True)),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.event} {self.about}"

    @property
    def error(self) -> str:
        return in_english(self.errors)
