from zoneinfo import ZoneInfo

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from portal import limits
from portal.models.pauses import Pause


class Topology(models.TextChoices):
    OPEN = "open", _("Open: any role may write to any other")
    HUB = "hub", _("Hub: members speak only with the lead")


class HumanContact(models.TextChoices):
    LEAD = "lead", _("Only the lead")
    ANY = "any", _("Every role")


class Budgeted(models.Model):
    """The limits on runs, which a project and each of its roles have. Null is no limit."""

    max_runs_per_day = models.PositiveIntegerField(_("runs a day"), null=True, blank=True)
    max_tokens_per_day = models.PositiveBigIntegerField(_("tokens a day"), null=True, blank=True)
    max_usd_per_day = models.DecimalField(_("dollars a day"), max_digits=12, decimal_places=4, null=True, blank=True)
    max_run_minutes = models.PositiveIntegerField(_("minutes for one run"), null=True, blank=True)

    class Meta:
        abstract = True


class Project(Budgeted):
    address = models.CharField(_("address"), max_length=limits.NAME_CHARS)
    key = models.TextField(unique=True, editable=False, help_text="The address, folded for matching.")
    qualified = models.CharField(_("repository"), max_length=limits.LINE_CHARS, blank=True)
    description = models.TextField(_("description"), blank=True)
    topology = models.CharField(_("topology"), max_length=8, choices=Topology, default=Topology.OPEN)
    human_contact = models.CharField(
        _("who may approach a person"), max_length=8, choices=HumanContact, default=HumanContact.LEAD
    )
    max_hops = models.PositiveIntegerField(_("most hops between agents"), default=20)
    max_active_tasks = models.PositiveIntegerField(_("most tasks held at once"), null=True, blank=True)
    required_report_fields = models.JSONField(_("required report fields"), default=list, blank=True)
    retention_days = models.PositiveIntegerField(_("days to keep finished letters"), null=True, blank=True)
    paused = models.BooleanField(_("paused"), default=False)
    pause_reason = models.TextField(_("reason for the pause"), blank=True, default="")
    archived = models.BooleanField(_("archived"), default=False)
    owners = models.ManyToManyField(User, verbose_name=_("owners"), related_name="projects", blank=True)
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    timezone = models.CharField(_("time zone"), max_length=limits.NAME_CHARS, default="UTC")

    # Set by `projects_visible_to` when the reader is a role of another project.
    is_foreign = False

    class Meta:
        verbose_name = _("project")
        verbose_name_plural = _("projects")
        constraints = [
            models.CheckConstraint(name="project_topology", condition=Q(topology__in=Topology.values)),
            models.CheckConstraint(name="project_human_contact", condition=Q(human_contact__in=HumanContact.values)),
        ]

    def __str__(self) -> str:
        return self.address

    @property
    def ref(self) -> str:
        return self.address

    @property
    def project_id(self) -> int:
        return self.pk

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def topic(self) -> str:
        """Published when a change to the project or its roles may change the answer to any of its waiters."""
        return f"project:{self.pk}"

    @property
    def visible_pause_reason(self) -> str:
        return "" if self.is_foreign else self.pause_reason

    @property
    def team(self) -> "list[Role]":
        """Its roles, the lead first."""
        return sorted(self.roles.all(), key=lambda role: (not role.is_lead, role.key))

    @property
    def lead(self) -> "Role":
        loaded = "roles" in getattr(self, "_prefetched_objects_cache", ())
        return self.team[0] if loaded else self.roles.get(is_lead=True)


class Role(Budgeted):
    project = models.ForeignKey(Project, models.PROTECT, related_name="roles", verbose_name=_("project"))
    name = models.CharField(_("name"), max_length=limits.NAME_CHARS)
    key = models.TextField(editable=False, help_text="The name, folded for matching.")
    display_name = models.CharField(_("display name"), max_length=limits.NAME_CHARS, blank=True)
    description = models.TextField(_("description"), blank=True)
    is_lead = models.BooleanField(_("lead"), default=False)
    paused = models.BooleanField(_("paused"), default=False)
    pause_reason = models.TextField(_("reason for the pause"), blank=True, default="")
    # Its runs got nowhere. No person paused it, and it has no reason in a person's words.
    paused_by_portal = models.BooleanField(default=False)
    max_runs_per_day = models.PositiveIntegerField(_("runs a day"), null=True, blank=True, default=200)
    max_run_minutes = models.PositiveIntegerField(_("minutes for one run"), null=True, blank=True, default=60)
    archived = models.BooleanField(_("archived"), default=False)
    # The circuit breaker's note of the last letter taken. It is kept here because every request loads this row.
    last_taken = models.JSONField(default=list, editable=False)
    # Chains that began with this letter or an earlier one no longer count against this role.
    counts_after = models.BigIntegerField(default=0, editable=False)
    last_seen_at = models.DateTimeField(_("last seen"), null=True, blank=True)
    created_at = models.DateTimeField(_("created"), default=timezone.now)

    class Meta:
        verbose_name = _("role")
        verbose_name_plural = _("roles")
        constraints = [
            models.UniqueConstraint(name="role_name_once", fields=["project", "key"]),
            models.UniqueConstraint(name="role_one_lead", fields=["project"], condition=Q(is_lead=True)),
            models.CheckConstraint(name="role_lead_not_archived", condition=~Q(is_lead=True, archived=True)),
        ]

    def __str__(self) -> str:
        return self.address

    @property
    def address(self) -> str:
        return f"{self.project.address}/{self.name}"

    @property
    def ref(self) -> str:
        return self.address

    @property
    def is_active(self) -> bool:
        return not (self.archived or self.project.archived)

    @property
    def pause(self) -> Pause | None:
        """What keeps it from being given work: its own pause, its project's, or both."""
        paused = [one for one in (self, self.project) if one.paused]
        reasons = dict.fromkeys(one.pause_reason for one in paused if one.pause_reason)
        by_people = tuple(one.address for one in paused if not (one is self and self.paused_by_portal))
        return Pause(by_people, "\n".join(reasons)) if paused else None

    @property
    def visible_pause_reason(self) -> str:
        return "" if self.project.is_foreign else self.pause_reason

    @property
    def is_hub(self) -> bool:
        return self.project.topology == Topology.HUB and self.is_lead

    @property
    def is_member(self) -> bool:
        """Whether it is in a hub team without being the hub."""
        return self.project.topology == Topology.HUB and not self.is_lead
