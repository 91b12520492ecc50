from datetime import datetime

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q, Value
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from messaging.models import CarriesFiles, CitesDecisions, Confirmation
from portal import limits
from portal.models import Project, Role
from portal.refs import Kind
from portal.stored_text import in_english
from portal.text import names


class TaskStatus(models.TextChoices):
    PROPOSED = "proposed", _("proposed")
    OPEN = "open", pgettext_lazy("task status", "open")
    IN_PROGRESS = "in_progress", _("in progress")
    BLOCKED = "blocked", _("blocked")
    SUBMITTED = "submitted", _("submitted")
    CLOSED = "closed", _("closed")
    CANCELLED = "cancelled", _("cancelled")


class Review(models.TextChoices):
    """From the weakest to the strongest."""

    NONE = "none", _("No review")
    COMMISSIONER = "commissioner", _("The commissioner")
    PEER = "peer", _("Another role")
    HUMAN = "human", _("A person")


_S = TaskStatus
UNFINISHED = [status for status in _S if status not in (_S.CLOSED, _S.CANCELLED)]
LAST_PRIORITY = 4
TEXT_FIELDS = ("title", "slug", "done_when", "description")
# Without `Value` the query says `NOT column`, for which SQLite uses no index.
READY_WHEN_DUE = Q(status=_S.OPEN, waiting_on=0, plan_unapproved=Value(False))
# Less those whose `not_before` has come since the last sweep. `selectors.tasks.ready` has them too.
READY = READY_WHEN_DUE & Q(postponed_until=None)
# Handed in, and waiting for its reviewer rather than for a runner.
UNDER_REVIEW = Q(status=_S.SUBMITTED, change_pending=False, landing=False)
_QUEUE = ["project", "status", "waiting_on", "plan_unapproved", "postponed_until", "assignee", "priority", "id"]
_STARTED = Q(status__in=[_S.IN_PROGRESS, _S.SUBMITTED, _S.CLOSED])


class Task(CarriesFiles, CitesDecisions):
    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False, verbose_name=_("project"))
    slug = models.CharField(_("slug"), max_length=limits.SLUG_CHARS)
    title = models.CharField(_("title"), max_length=limits.LINE_CHARS)
    description = models.TextField(_("description"), blank=True)
    done_when = models.TextField(_("done when"), blank=True)
    # Raised by every change of wording, so that an approval can name the text that it is for.
    revision = models.PositiveIntegerField(default=1)
    reworded_by_agent = models.BooleanField(default=False)
    priority = models.PositiveSmallIntegerField(_("priority"), default=2)
    deadline = models.DateTimeField(_("deadline"), null=True, blank=True)
    # The deadline, until the overdue notice is sent or the task ends.
    overdue_notice_at = models.DateTimeField(null=True)
    review = models.CharField(_("review"), max_length=12, choices=Review, default=Review.NONE)
    # The role that reviews it, if the review is a peer's.
    reviewer = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", db_index=False)
    escalation = models.BooleanField(_("escalation"), default=False)
    # The commissioner's project raised the escalation, and not the task's own.
    escalated_by_origin = models.BooleanField(default=False, db_default=False)
    approved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)

    # A role commissioned it, or a person did.
    commissioner = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", db_index=False)
    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    # Set only when the commissioner's project is another one.
    origin = models.ForeignKey(Project, models.PROTECT, null=True, related_name="+", db_index=False)
    assignee = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", db_index=False)
    notify = models.ManyToManyField(Role, related_name="+")
    notify_people = models.BooleanField(default=False)
    # How many dependencies are not closed. Counted here so that the ready queue is one range of one index.
    waiting_on = models.PositiveIntegerField(default=0)
    # The task that this one is a step of. It never changes.
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="subtasks", db_index=False)
    # A task that it is a step of, at any depth, has yet to be approved.
    plan_unapproved = models.BooleanField(default=False, db_default=False)
    not_before = models.DateTimeField(_("not before"), null=True, blank=True)
    # `not_before`, until it is found to have come or the task ends. Until then claims pass over it unread.
    postponed_until = models.DateTimeField(null=True)
    # The files and folders that a claim reserves.
    paths = models.JSONField(default=list, db_default=[])
    created_at = models.DateTimeField(_("created"), default=timezone.now)

    status = models.CharField(_("status"), max_length=12, choices=TaskStatus, default=TaskStatus.OPEN)
    moved_at = models.DateTimeField(default=timezone.now)
    # The role that holds it or last held it: for a closed task, the one that did the work.
    worker = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", db_index=False)
    attempt = models.PositiveIntegerField(_("attempt"), default=0)
    lost_attempt = models.PositiveIntegerField(default=0)
    # The id of the token that made the latest claim, or of the run that went on with it.
    claimed_with = models.BigIntegerField(null=True)
    lease_seconds = models.PositiveIntegerField(default=0)
    lease_expires_at = models.DateTimeField(_("lease ends"), null=True)
    expiries = models.PositiveSmallIntegerField(default=0)
    # Open because its lease ran out. Its last holder may still hand in a result.
    lapsed = models.BooleanField(default=False)
    # Blocked until a person looks at it.
    parked = models.BooleanField(default=False)
    # Why the portal blocked it: sentences of `tasks/blocked_reasons.py`. An agent's own reason is in its report.
    blocked_reasons = models.JSONField(default=list)

    # Submitted, and its runner has yet to report the change.
    change_pending = models.BooleanField(default=False, db_default=False)
    # Submitted and past its review. It closes when its change has landed.
    landing = models.BooleanField(default=False, db_default=False)
    # Mostly in the runner's words, so it is hostile text.
    landing_waits_for = models.TextField(blank=True, default="", db_default="")
    landing_failures = models.PositiveSmallIntegerField(default=0, db_default=0)
    landed_commit = models.CharField(max_length=64, blank=True, default="", db_default="")

    # Set by `tasks_visible_to` on a task of which the reader may know only the card.
    is_card = False
    # Set by the admin on a proposed task that its reader cannot approve.
    is_for_others_to_approve = False

    class Meta:
        verbose_name = _("task")
        verbose_name_plural = _("tasks")
        indexes = [
            models.Index(name="task_queue", fields=_QUEUE),
            models.Index(name="task_by_project", fields=["project", "id"]),
            models.Index(name="task_by_status", fields=["status", "priority", "id"]),
            models.Index(name="task_ready", fields=["status", "waiting_on", "id"]),
            models.Index(name="task_by_last_move", fields=["status", "moved_at"]),
            models.Index(name="task_by_assignee", fields=["assignee", "id"]),
            models.Index(name="task_by_commissioner", fields=["commissioner", "id"]),
            models.Index(name="task_by_worker", fields=["worker", "status"]),
            models.Index(name="task_by_origin", fields=["origin", "id"], condition=Q(origin__isnull=False)),
            models.Index(name="task_due", fields=["overdue_notice_at"], condition=Q(overdue_notice_at__isnull=False)),
            models.Index(name="task_by_parent", fields=["parent", "id"], condition=Q(parent__isnull=False)),
            models.Index(name="task_by_reviewer", fields=["reviewer", "id"], condition=Q(reviewer__isnull=False)),
            models.Index(name="task_postponed", fields=["postponed_until"], condition=Q(postponed_until__isnull=False)),
        ]
        constraints = [
            models.CheckConstraint(name="task_status", condition=Q(status__in=TaskStatus.values)),
            models.CheckConstraint(name="task_review", condition=Q(review__in=Review.values)),
            models.CheckConstraint(name="task_priority", condition=Q(priority__lte=LAST_PRIORITY)),
            models.CheckConstraint(
                name="task_has_one_commissioner",
                condition=Q(commissioner__isnull=False, person__isnull=True)
                | Q(commissioner__isnull=True, person__isnull=False),
            ),
            models.CheckConstraint(
                name="task_leased_while_in_progress",
                condition=Q(status=_S.IN_PROGRESS, lease_expires_at__isnull=False)
                | (~Q(status=_S.IN_PROGRESS) & Q(lease_expires_at__isnull=True)),
            ),
            models.CheckConstraint(
                name="task_started_when_ready", condition=~_STARTED | Q(waiting_on=0, worker__isnull=False)
            ),
            models.CheckConstraint(
                name="task_escalation_needs_a_person",
                condition=Q(escalation=False)
                | Q(approved_by__isnull=False)
                | Q(status__in=[_S.PROPOSED, _S.BLOCKED, _S.CANCELLED]),
            ),
            models.CheckConstraint(name="task_parked_while_blocked", condition=Q(parked=False) | Q(status=_S.BLOCKED)),
            models.CheckConstraint(
                name="task_lands_while_submitted",
                condition=Q(change_pending=False, landing=False) | Q(status=_S.SUBMITTED),
            ),
        ]

    def __str__(self) -> str:
        return self.ref if self.is_card else f"{self.ref} ({self.slug})"

    @property
    def ref(self) -> str:
        return Kind.TASK.ref(self.pk)

    @property
    def holder(self) -> Role | None:
        return self.worker if self.status == TaskStatus.IN_PROGRESS else None

    @property
    def commissioner_address(self) -> str:
        return self.commissioner.address if self.commissioner else names.HUMAN

    @property
    def notified_addresses(self) -> list[str]:
        return [role.address for role in self.notify.all()] + ([names.HUMAN] if self.notify_people else [])

    @property
    def depends_on(self) -> list[int]:
        return sorted(link.needs_id for link in self.dependencies.all())

    @property
    def is_ready(self) -> bool:
        return self.status == TaskStatus.OPEN and not (self.waiting_on or self.plan_unapproved or self.is_postponed)

    @property
    def is_postponed(self) -> bool:
        return self.postponed_until is not None and self.postponed_until > timezone.now()

    @property
    def holds_back_its_steps(self) -> bool:
        return self.needs_approval or self.plan_unapproved

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def is_under_review(self) -> bool:
        return self.status == TaskStatus.SUBMITTED and not self.waits_for_runner

    @property
    def waits_for_runner(self) -> bool:
        return self.change_pending or self.landing

    @property
    def will_land(self) -> bool:
        """Whether accepting it lands a change."""
        return any(report.attempt == self.attempt and report.is_to_land for report in self.reports.all())

    @property
    def is_overdue(self) -> bool:
        return self.deadline is not None and self.deadline <= timezone.now() and not self.is_finished

    @property
    def needs_approval(self) -> bool:
        return self.escalation and self.approved_by_id is None

    @property
    def approving_project(self) -> Project:
        """Only the people of the project that raised an escalation decide on it."""
        return self.origin if self.escalated_by_origin and self.origin else self.project

    @property
    def blocked_reason(self) -> str:
        return in_english(self.blocked_reasons)

    def enter(self, status: TaskStatus) -> None:
        """Change the status and drop what belonged to the old one. Services call it through `set_status`."""
        self.status, self.moved_at = status, timezone.now()
        self.lease_expires_at, self.lapsed, self.parked, self.blocked_reasons = None, False, False, []
        self.change_pending, self.landing, self.landing_waits_for = False, False, ""
        if self.is_finished:
            self.overdue_notice_at = None
        if self.is_finished or status == TaskStatus.IN_PROGRESS:
            self.postponed_until = None

    def postpone(self, until: datetime | None) -> None:
        self.not_before = until
        self.postponed_until = until if until and until > timezone.now() else None

    def save_state(self) -> None:
        """Everything but the text, which may be long and would be indexed again."""
        fields = [field for field in self._meta.concrete_fields if not field.primary_key]
        self.save(update_fields=[field.name for field in fields if field.name not in TEXT_FIELDS])


class Dependency(models.Model):
    """`task` waits until `needs` is closed."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="dependencies", db_index=False)
    needs = models.ForeignKey(Task, models.PROTECT, related_name="dependents")
    # Added in an edit by someone who could not see `needs` whole, and so must not gain its result as an input.
    added_unseen = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="dependency_once", fields=["task", "needs"]),
            models.CheckConstraint(name="dependency_on_another", condition=~Q(task=models.F("needs"))),
        ]

    def __str__(self) -> str:
        return f"{Kind.TASK.ref(self.task_id)} → {Kind.TASK.ref(self.needs_id)}"


class BoardLink(models.Model):
    """A move on one of these projects' boards can reach the other's. Each pair is stored both ways round."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    other = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(name="board_link_once", fields=["project", "other"])]

    def __str__(self) -> str:
        return f"{self.project_id} → {self.other_id}"


class ApprovalRequest(models.Model):
    """A confirmation that was asked about a proposed task, and the wording that the task had then."""

    confirmation = models.OneToOneField(Confirmation, models.CASCADE, primary_key=True, related_name="+")
    task = models.ForeignKey(Task, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{Kind.CONFIRMATION.ref(self.pk)} for {Kind.TASK.ref(self.task_id)}"


def board_topic(project_id: int) -> str:
    return f"tasks:{project_id}"


def review_topic(role_id: int) -> str:
    return f"reviews:{role_id}"


def landing_topic(role_id: int) -> str:
    return f"landing:{role_id}"
