"""What was said about a task. Rows are only ever added, and only a report's change is filled in later."""

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from messaging.models import Authority, CarriesFiles
from portal.models import Role
from portal.text import names
from tasks.models.changes import Change, Landing
from tasks.models.tasks import Task


class ReportKind(models.TextChoices):
    COMPLETION = "completion", _("completion report")
    BLOCKED = "blocked", _("blocked report")


# The first field of each kind is always required.
REPORT_FIELDS = {
    ReportKind.COMPLETION: {
        "summary": _("Summary"),
        "deliverables": _("Deliverables"),
        "evidence": _("Evidence"),
        "version": _("Version"),
        "deadline_status": _("Deadline status"),
        "self_review": _("Self-review"),
        "owner_confirmation": _("Owner's confirmation, as the agent tells it"),
    },
    ReportKind.BLOCKED: {
        "blocker": _("Blocker"),
        "tried": _("Tried"),
        "missing_input": _("Missing input"),
        "suggested_role": _("Suggested role"),
        "impact": _("Impact"),
        "resume_when": _("Resume when"),
    },
}


class Report(CarriesFiles):
    """How a holder ended its claim."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="reports", db_index=False)
    kind = models.CharField(max_length=12, choices=ReportKind)
    author = models.ForeignKey(Role, models.PROTECT, related_name="+", db_index=False)
    attempt = models.PositiveIntegerField()
    content = models.JSONField()
    change_fields = models.JSONField(null=True)
    landing = models.CharField(max_length=12, choices=Landing, blank=True, default="", db_default="")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("report")
        verbose_name_plural = _("reports")
        ordering = ["attempt"]
        constraints = [models.UniqueConstraint(name="report_once_per_claim", fields=["task", "attempt"])]

    def __str__(self) -> str:
        return self.headline

    @property
    def headline(self) -> str:
        """The summary or the blocker."""
        return str(self.content[next(iter(REPORT_FIELDS[ReportKind(self.kind)]))])

    @property
    def change(self) -> Change | None:
        return Change(**self.change_fields) if self.change_fields else None

    @property
    def is_to_land(self) -> bool:
        return bool(self.landing) and self.change is not None and not self.change.is_empty

    @property
    def particulars(self) -> list[tuple[str, list[str]]]:
        """The label and the values of each other field that was filled in."""
        _first, *others = REPORT_FIELDS[ReportKind(self.kind)].items()
        filled = [(str(label), self.content[name]) for name, label in others if name in self.content]
        return [(label, [value] if isinstance(value, str) else value) for label, value in filled]


class LostClaim(models.Model):
    """A task was cancelled or taken back while a role was working on it. The role's hooks ask for these."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="+", db_index=False)
    role = models.ForeignKey(Role, models.PROTECT, related_name="+", db_index=False)
    attempt = models.PositiveIntegerField()
    # The audit trail's verb for the move.
    cause = models.CharField(max_length=12)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(name="lost_claim_by_role", fields=["role", "created_at"])]

    def __str__(self) -> str:
        return f"{self.role} lost {self.task}"


class Remark(models.Model):
    """The feedback, note or reason that came with a decision about a task."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="remarks")
    action = models.CharField(max_length=12)
    author = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", db_index=False)
    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    attempt = models.PositiveIntegerField()
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text

    @property
    def from_address(self) -> str:
        return self.author.address if self.author else names.HUMAN


class Note(models.Model):
    """What someone left on a task for whoever works on it."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="notes")
    author = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", db_index=False)
    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="note_has_one_writer",
                condition=models.Q(author__isnull=False, person__isnull=True)
                | models.Q(author__isnull=True, person__isnull=False),
            )
        ]

    def __str__(self) -> str:
        return self.text

    @property
    def from_address(self) -> str:
        return self.author.address if self.author else names.HUMAN

    @property
    def authority(self) -> Authority:
        return Authority.PEER if self.author_id else Authority.HUMAN
