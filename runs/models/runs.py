from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from portal import limits
from portal.models import Project, Role, Token
from portal.refs import Kind
from tasks.models import Task


def lease() -> timedelta:
    return timedelta(seconds=settings.PORTAL_RUN_LEASE_SECONDS)


class RunStatus(models.TextChoices):
    RUNNING = "running", pgettext_lazy("run status", "running")
    FINISHED = "finished", pgettext_lazy("run status", "finished")
    WAITING = "waiting", pgettext_lazy("run status", "waiting")
    FAILED = "failed", pgettext_lazy("run status", "failed")
    STOPPED = "stopped", pgettext_lazy("run status", "stopped")
    LOST = "lost", pgettext_lazy("run status", "lost")


class Outcome(models.TextChoices):
    """Why a run ended. A runner reports one of the first five, and the portal knows the rest."""

    CLEAN = "clean", _("The agent ended its turn.")
    FAILED = "failed", _("The agent failed.")
    NOT_STARTED = "not_started", _("The agent's program did not start.")
    LIMITED = "limited", _("The provider's rate or usage limit was reached.")
    INTERRUPTED = "interrupted", _("Its runner was stopped.")
    PAUSED = "paused", _("A person stopped it, or paused or archived its role or project.")
    TASK_TAKEN = "task_taken", _("Its task was cancelled or taken back.")
    REVOKED = "revoked", _("The role's token was revoked.")
    LOST = "lost", _("Its runner stopped answering.")


class Run(models.Model):
    """One start of an agent program, for one task or one batch of letters."""

    role = models.ForeignKey(Role, models.PROTECT, related_name="+", db_index=False, verbose_name=_("role"))
    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False, verbose_name=_("project"))
    task = models.ForeignKey(Task, models.PROTECT, null=True, related_name="+", verbose_name=_("task"))
    # The agent's token. Its parent is the runner's.
    token = models.OneToOneField(Token, models.PROTECT, related_name="+")
    # A random name that each runner process gives itself.
    runner = models.CharField(max_length=limits.SLUG_CHARS)
    program = models.CharField(_("program"), max_length=limits.SLUG_CHARS)
    # Its runner's flags.
    worktrees = models.BooleanField(default=False, db_default=False)
    merge = models.BooleanField(default=False, db_default=False)
    # The program's own name for the conversation.
    session = models.CharField(max_length=limits.LINE_CHARS, blank=True)
    resumes = models.OneToOneField("self", models.SET_NULL, null=True, related_name="resumed_by")
    # The ids of the letters in its prompt.
    letters = models.JSONField(default=list)
    # The audit trail's last row before the agent began. What the agent did is found from there.
    after_event = models.BigIntegerField(default=0)

    status = models.CharField(_("status"), max_length=12, choices=RunStatus, default=RunStatus.RUNNING)
    outcome = models.CharField(max_length=12, choices=Outcome, blank=True)
    # The program's words, so it is hostile text. Secrets are masked.
    error = models.TextField(_("error"), blank=True)
    # It ended as waiting, and no later run has gone on from it.
    to_resume = models.BooleanField(default=False)
    # The ids of the confirmations that this conversation asked, and of the tasks that it commissioned.
    asked = models.JSONField(default=list)
    commissioned = models.JSONField(default=list)

    # Null where the program does not report it.
    tokens = models.BigIntegerField(pgettext_lazy("of a model", "tokens"), null=True)
    usd = models.DecimalField(_("cost"), max_digits=14, decimal_places=6, null=True)
    started_at = models.DateTimeField(_("started"), default=timezone.now)
    lease_expires_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(_("ended"), null=True)

    class Meta:
        verbose_name = _("run")
        verbose_name_plural = _("runs")
        indexes = [
            models.Index(name="run_by_role", fields=["role", "started_at"]),
            models.Index(name="run_by_project", fields=["project", "started_at"]),
            models.Index(name="run_by_end", fields=["ended_at"]),
            models.Index(name="run_by_status", fields=["status", "id"]),
            models.Index(name="run_to_resume", fields=["role"], condition=Q(to_resume=True)),
        ]
        constraints = [
            models.UniqueConstraint(name="run_one_live_per_role", fields=["role"], condition=Q(status="running")),
            models.CheckConstraint(name="run_status", condition=Q(status__in=RunStatus.values)),
            models.CheckConstraint(
                name="run_leased_until_it_ends",
                condition=Q(status="running", lease_expires_at__isnull=False, ended_at__isnull=True)
                | (~Q(status="running") & Q(lease_expires_at__isnull=True, ended_at__isnull=False)),
            ),
            models.CheckConstraint(name="run_resumed_from_waiting", condition=Q(to_resume=False) | Q(status="waiting")),
        ]

    def __str__(self) -> str:
        return self.ref

    @property
    def ref(self) -> str:
        return Kind.RUN.ref(self.pk)

    @property
    def is_live(self) -> bool:
        return self.status == RunStatus.RUNNING


class RunnerState(models.Model):
    """How a role has been running. A role that no runner has ever served has no row."""

    role = models.OneToOneField(Role, models.PROTECT, primary_key=True, related_name="runner_state")
    seen_at = models.DateTimeField(default=timezone.now)
    # The runner that was last seen lands changes.
    merge = models.BooleanField(default=False, db_default=False)
    # Runs in a row that failed or changed nothing.
    strikes = models.PositiveSmallIntegerField(default=0)
    # Runs in a row that met the provider's limit.
    limited = models.PositiveSmallIntegerField(default=0)
    rests_until = models.DateTimeField(null=True)
    # The last of the runs for which the portal paused the role. It counts while `role.paused_by_portal` is set.
    paused_after = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return str(self.role)

    @property
    def has_runner(self) -> bool:
        return self.seen_at > timezone.now() - lease()


def runs_topic(role_id: int) -> str:
    """Published when a run of this role ends."""
    return f"runs:{role_id}"
