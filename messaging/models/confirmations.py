from datetime import datetime

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from messaging.models.files import CarriesFiles
from portal import limits
from portal.models import Project, Role
from portal.refs import Kind
from portal.text import names


class ConfirmationStatus(models.TextChoices):
    """It leaves `pending` once, and for ever. The only later move is from `approved` to `revoked`."""

    PENDING = "pending", _("pending")
    APPROVED = "approved", _("approved")
    REJECTED = "rejected", _("rejected")
    EXPIRED = "expired", _("expired")
    WITHDRAWN = "withdrawn", _("withdrawn")
    SUPERSEDED = "superseded", _("superseded")
    ANSWERED = "answered", pgettext_lazy("confirmation", "answered")
    REVOKED = "revoked", pgettext_lazy("confirmation", "revoked")


class Needs(models.TextChoices):
    APPROVAL = "approval"
    ANSWER = "answer"


class Urgency(models.TextChoices):
    NORMAL = "normal"
    HIGH = "high"


_S = ConfirmationStatus
# The statuses that a person gives.
DECIDED = [_S.APPROVED, _S.REJECTED, _S.ANSWERED, _S.REVOKED]
_DECIDED = Q(status__in=DECIDED)
_PENDING = Q(status=ConfirmationStatus.PENDING)


class Confirmation(CarriesFiles):
    """A question that only a person can answer. What was asked never changes."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False, verbose_name=_("project"))
    # With no asker, it records what a person decided elsewhere.
    asker = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", verbose_name=_("asked by"))
    type = models.CharField(_("type"), max_length=limits.SLUG_CHARS)
    subject = models.CharField(_("subject"), max_length=limits.LINE_CHARS)
    body = models.TextField(_("body"))
    options = models.JSONField(_("options"), default=list)
    task_id = models.BigIntegerField(null=True, db_index=True)
    supersedes = models.ForeignKey("self", models.PROTECT, null=True, related_name="revisions")
    # The id of the draft that all its revisions began from. That one has none.
    first_draft = models.BigIntegerField(null=True, db_index=True)
    needs = models.CharField(max_length=12, choices=Needs, default=Needs.APPROVAL, db_default=Needs.APPROVAL)
    urgency = models.CharField(max_length=12, choices=Urgency, default=Urgency.NORMAL, db_default=Urgency.NORMAL)
    digest = models.CharField(max_length=64)
    # It came from a file that agents could write to, so its decision proves nothing.
    imported = models.BooleanField(_("imported"), default=False)
    # A runner relayed it from an agent program's own gate. Any agent can choose the type `permission`, but not this.
    relayed = models.BooleanField(default=False)
    created_at = models.DateTimeField(_("asked"), default=timezone.now)
    expires_at = models.DateTimeField(_("expires"))

    status = models.CharField(
        _("status"), max_length=12, choices=ConfirmationStatus, default=ConfirmationStatus.PENDING
    )
    option = models.CharField(_("chosen option"), max_length=limits.LINE_CHARS, blank=True)
    feedback = models.TextField(_("feedback"), blank=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", verbose_name=_("decided by"))
    ended_at = models.DateTimeField(_("ended"), null=True)

    revoked_at = models.DateTimeField(null=True)
    revoked_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    revoked_reason = models.TextField(blank=True, default="", db_default="")

    class Meta:
        verbose_name = _("confirmation")
        verbose_name_plural = _("confirmations")
        indexes = [
            models.Index(name="confirmation_by_project", fields=["project", "id"]),
            models.Index(name="confirmation_queue", fields=["status", "expires_at"]),
        ]
        constraints = [
            models.CheckConstraint(name="confirmation_status", condition=Q(status__in=ConfirmationStatus.values)),
            models.CheckConstraint(
                name="confirmation_decided_by_a_person",
                condition=(_DECIDED & (Q(decided_by__isnull=False) | Q(imported=True)))
                | (~_DECIDED & Q(decided_by__isnull=True)),
            ),
            models.CheckConstraint(
                name="confirmation_ended_unless_pending",
                condition=(_PENDING & Q(ended_at__isnull=True)) | (~_PENDING & Q(ended_at__isnull=False)),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.ref} {self.subject}"

    @property
    def ref(self) -> str:
        return Kind.CONFIRMATION.ref(self.pk)

    @property
    def from_address(self) -> str:
        return self.asker.address if self.asker else names.HUMAN

    @property
    def is_pending(self) -> bool:
        return self.status == ConfirmationStatus.PENDING

    @property
    def is_open_question(self) -> bool:
        return self.needs == Needs.ANSWER

    @property
    def as_cited(self) -> str:
        """For a text that names a citation by its ref alone."""
        return f"{self.ref} (revoked: no longer an approval)" if self.revoked_at else self.ref

    @property
    def decided_at(self) -> datetime | None:
        return self.ended_at if self.decided_by_id else None

    @property
    def has_imported_decision(self) -> bool:
        return self.imported and self.status in (ConfirmationStatus.APPROVED, ConfirmationStatus.REJECTED)

    @property
    def topic(self) -> str:
        """One for the project, so that the server remembers a bounded number of topics."""
        return f"confirmations:{self.project_id}"
