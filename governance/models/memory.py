from datetime import date

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from governance.models.vocabulary import OPEN_STAGES, STAGES, MemoryClass, Scope, Source, Status
from portal import limits
from portal.models import ActorKind, Project, Role
from portal.refs import Kind
from portal.text import names
from tasks.models import Task

_CANDIDATE = Q(memory_class=MemoryClass.CANDIDATES)


class Authored(models.Model):
    """Written by a role, by a person, or with neither by the portal."""

    author = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", db_index=False)
    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    task = models.ForeignKey(Task, models.PROTECT, null=True, related_name="+", db_index=False)
    source = models.CharField(_("source"), max_length=8, choices=Source, default=Source.INTERNAL)
    text = models.TextField(_("text"))
    # Equal for texts that count as the same.
    digest = models.CharField(max_length=32)
    created_at = models.DateTimeField(_("written"), default=timezone.now)

    class Meta:
        abstract = True

    @property
    def day(self) -> date:
        return self.created_at.date()

    @property
    def author_kind(self) -> ActorKind:
        return ActorKind.ROLE if self.author_id else ActorKind.PERSON if self.person_id else ActorKind.SYSTEM

    @property
    def author_name(self) -> str:
        return self.author.address if self.author else self.person.username if self.person else names.SYSTEM


class Memory(Authored):
    """An entry or a candidate. A promotion or a new value is a new row: only erasing changes a text."""

    memory_class = models.CharField(_("class"), max_length=24, choices=MemoryClass)
    # The standard type that it began as, which promotions carry along.
    type = models.CharField(_("type"), max_length=24)
    status = models.CharField(_("status"), max_length=24, choices=Status, default=Status.IN_FORCE)
    scope = models.CharField(_("scope"), max_length=8, choices=Scope)
    project = models.ForeignKey(
        Project, models.PROTECT, null=True, related_name="+", db_index=False, verbose_name=_("project")
    )
    # Whose it is: set for the scope `role`, and for state and buffer in any scope.
    role = models.ForeignKey(Role, models.PROTECT, null=True, related_name="+", db_index=False)
    # The scope and its owner as one value, so that all that a role is told is three ranges of one index.
    namespace = models.CharField(max_length=24)
    key = models.CharField(_("key"), max_length=limits.NAME_CHARS, blank=True)
    # The place that a keyed entry holds while it is in force. Being unique, it allows one current value.
    slot = models.TextField(null=True, blank=True, unique=True)
    # The key in one spelling, whatever the class and the scope.
    topic = models.TextField(blank=True)
    # Equal for texts that differ only in letter case and punctuation.
    gist = models.CharField(max_length=32, blank=True)
    # 1 for a lasting entry that a person stands behind: a briefing drops those last.
    weight = models.PositiveSmallIntegerField(default=0)
    why_it_matters = models.TextField(_("why it matters"), blank=True)
    skill = models.CharField(_("skill"), max_length=limits.NAME_CHARS, blank=True)
    skill_type = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    never_long_term = models.BooleanField(default=False)
    evidence_tasks = models.JSONField(default=list)
    # For a candidate, those it has gathered; for a promoted entry, those it was promoted on.
    signals = models.JSONField(default=list)

    # The person who wrote or promoted it.
    reviewer = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    resembles = models.ManyToManyField("self", symmetrical=False, related_name="resembled_by")
    superseded_by = models.ForeignKey("self", models.PROTECT, null=True, related_name="supersedes")
    promoted_to = models.ForeignKey("self", models.PROTECT, null=True, related_name="sources")
    ended_at = models.DateTimeField(_("ended"), null=True)
    ended_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    # A person replaced, retired or discarded it, or what it was distilled into.
    taken_away = models.BooleanField(default=False)
    erased_at = models.DateTimeField(_("erased"), null=True)
    # The person's entry that a candidate would replace. A promotion that does not replace it carries this along.
    challenges = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", db_index=False)

    # The rest is for candidates.
    bound_for = models.CharField(_("bound for"), max_length=24, choices=MemoryClass, blank=True)
    wants_global = models.BooleanField(default=False)
    # How a person had reworded it when they put its review off.
    wording = models.TextField(blank=True)
    evidence_count = models.PositiveIntegerField(_("evidence"), default=0)
    next_review = models.DateTimeField(_("next review"), null=True)
    # From when it waits for a person: when it became ready, or the date that a person put it off to.
    waiting_since = models.DateTimeField(null=True)
    overdue_listed = models.BooleanField(default=False)

    # Loaded by the selectors.
    older_alike: list["Memory"]
    history: list["Memory"]
    trail: list["Memory"]
    rivals: list["Memory"]
    copies: list["Memory"]
    taken_before: "Memory | None"

    class Meta:
        verbose_name = _("memory")
        verbose_name_plural = _("memory")
        indexes = [
            models.Index(
                name="memory_briefing", fields=["namespace", "status", "memory_class", "weight", "created_at", "id"]
            ),
            models.Index(name="memory_listing", fields=["namespace", "status", "id"]),
            models.Index(name="memory_same_text", fields=["digest", "namespace", "status"]),
            models.Index(name="memory_by_class", fields=["memory_class", "status", "created_at"]),
            models.Index(name="memory_by_task", fields=["task", "memory_class", "status"]),
            models.Index(name="memory_by_topic", fields=["topic", "status"]),
            models.Index(name="memory_by_gist", fields=["gist", "taken_away"]),
        ]
        constraints = [
            models.CheckConstraint(name="memory_class", condition=Q(memory_class__in=MemoryClass.values)),
            models.CheckConstraint(
                name="memory_status_fits_class",
                condition=(_CANDIDATE & Q(status__in=STAGES))
                | (~_CANDIDATE & Q(status__in=Status.values) & ~Q(status__in=[*OPEN_STAGES, Status.DISCARDED])),
            ),
            models.CheckConstraint(
                name="memory_scope_has_its_owner",
                condition=Q(scope=Scope.GLOBAL, project__isnull=True, role__isnull=True)
                | Q(scope=Scope.PROJECT, project__isnull=False)
                | Q(scope=Scope.ROLE, project__isnull=False, role__isnull=False),
            ),
            models.CheckConstraint(
                name="memory_rule_or_global_needs_a_person",
                condition=Q(reviewer__isnull=False)
                | ~(Q(scope=Scope.GLOBAL) | Q(memory_class__in=[MemoryClass.SYSTEM_RULES, MemoryClass.TOOL_RULES])),
            ),
            models.CheckConstraint(
                name="memory_external_needs_a_person",
                condition=_CANDIDATE | Q(source=Source.INTERNAL) | Q(reviewer__isnull=False),
            ),
            models.CheckConstraint(
                name="memory_project_fact_stays_home",
                condition=~Q(scope=Scope.GLOBAL, memory_class=MemoryClass.PROJECT_FACTS),
            ),
            models.CheckConstraint(
                name="memory_slot_while_in_force", condition=Q(slot__isnull=True) | Q(status=Status.IN_FORCE)
            ),
        ]

    def __str__(self) -> str:
        return self.ref

    @property
    def ref(self) -> str:
        return Kind.MEMORY.ref(self.pk)

    @property
    def is_candidate(self) -> bool:
        return self.memory_class == MemoryClass.CANDIDATES

    @property
    def is_open(self) -> bool:
        return self.status in OPEN_STAGES

    @property
    def is_due(self) -> bool:
        return self.is_open and self.next_review is not None and self.next_review <= timezone.now()

    @property
    def is_in_force(self) -> bool:
        return self.status == Status.IN_FORCE


class Candidate(Memory):
    """Gives the review queue pages of its own in the admin."""

    class Meta:
        proxy = True
        verbose_name = _("candidate")
        verbose_name_plural = _("memory review")


class PastMemory(Memory):
    """Gives what has ended a list of its own in the admin."""

    class Meta:
        proxy = True
        verbose_name = _("past memory")
        verbose_name_plural = _("past memory")


class Evidence(Authored):
    """One occasion on which a candidate came up."""

    candidate = models.ForeignKey(Memory, models.CASCADE, related_name="evidence")
    signals = models.JSONField(default=list)
    # The ids of confirmations.
    cites = models.JSONField(default=list)
    # Those of them that a person has since revoked.
    revoked_cites = models.JSONField(default=list, db_default=[])
    # The daily entry that consolidation found it in.
    entry = models.ForeignKey(Memory, models.PROTECT, null=True, related_name="+", db_index=False)

    def __str__(self) -> str:
        return f"{self.author_name} on {Kind.MEMORY.ref(self.candidate_id)}"


class MemoryConflict(models.Model):
    """Two entries that may contradict each other. It waits for a person while both are in force."""

    older = models.ForeignKey(Memory, models.CASCADE, related_name="+", db_index=False)
    newer = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    both_kept = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(name="memory_conflict_once", fields=["older", "newer"])]

    def __str__(self) -> str:
        return f"{Kind.MEMORY.ref(self.older_id)} and {Kind.MEMORY.ref(self.newer_id)}"


class Bucket(models.Model):
    """One cell in the index of near-duplicates: see governance/likeness.py."""

    cell = models.BigIntegerField(primary_key=True)
    memory = models.ForeignKey(Memory, models.DO_NOTHING, related_name="buckets", db_index=False)

    def __str__(self) -> str:
        return str(self.cell)


class Consolidation(models.Model):
    """A day on which consolidation ran to its end."""

    day = models.DateField(primary_key=True)

    def __str__(self) -> str:
        return self.day.isoformat()
