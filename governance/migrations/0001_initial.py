import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("portal", "0001_initial"),
        ("tasks", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Consolidation",
            fields=[
                ("day", models.DateField(primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "source",
                    models.CharField(
                        choices=[("internal", "first-hand"), ("external", "outside source")],
                        default="internal",
                        max_length=8,
                        verbose_name="source",
                    ),
                ),
                ("text", models.TextField(verbose_name="text")),
                ("digest", models.CharField(max_length=32)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="written")),
                (
                    "memory_class",
                    models.CharField(
                        choices=[
                            ("system_rules", "System rule"),
                            ("tool_rules", "Tool rule"),
                            ("long_term_memory", "Long-term memory"),
                            ("reusable_lessons", "Lesson"),
                            ("project_facts", "Project fact"),
                            ("proactive_state", "State"),
                            ("daily_memory", "Daily note"),
                            ("working_buffer", "Working buffer"),
                            ("learning_candidates", "Candidate"),
                        ],
                        max_length=24,
                        verbose_name="class",
                    ),
                ),
                ("type", models.CharField(max_length=24, verbose_name="type")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("in_force", "in force"),
                            ("superseded", "superseded"),
                            ("retired", "retired"),
                            ("cleared", "cleared"),
                            ("collecting_evidence", "collecting evidence"),
                            ("ready_for_promotion", "ready for review"),
                            ("promoted", "promoted"),
                            ("discarded", "discarded"),
                        ],
                        default="in_force",
                        max_length=24,
                        verbose_name="status",
                    ),
                ),
                (
                    "scope",
                    models.CharField(
                        choices=[("role", "One role"), ("project", "The project"), ("global", "Every project")],
                        max_length=8,
                        verbose_name="scope",
                    ),
                ),
                ("shelf", models.CharField(max_length=24)),
                ("key", models.CharField(blank=True, max_length=100, verbose_name="key")),
                ("slot", models.TextField(blank=True, null=True, unique=True)),
                ("weight", models.PositiveSmallIntegerField(default=0)),
                ("why_it_matters", models.TextField(blank=True, verbose_name="why it matters")),
                ("skill", models.CharField(blank=True, max_length=100, verbose_name="skill")),
                ("skill_type", models.CharField(blank=True, max_length=100)),
                ("never_long_term", models.BooleanField(default=False)),
                ("evidence_tasks", models.JSONField(default=list)),
                ("signals", models.JSONField(default=list)),
                ("ended_at", models.DateTimeField(null=True, verbose_name="ended")),
                (
                    "bound_for",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("system_rules", "System rule"),
                            ("tool_rules", "Tool rule"),
                            ("long_term_memory", "Long-term memory"),
                            ("reusable_lessons", "Lesson"),
                            ("project_facts", "Project fact"),
                            ("proactive_state", "State"),
                            ("daily_memory", "Daily note"),
                            ("working_buffer", "Working buffer"),
                            ("learning_candidates", "Candidate"),
                        ],
                        max_length=24,
                        verbose_name="bound for",
                    ),
                ),
                ("wants_global", models.BooleanField(default=False)),
                ("evidence_count", models.PositiveIntegerField(default=0, verbose_name="evidence")),
                ("next_review", models.DateTimeField(null=True, verbose_name="next review")),
                ("waiting_since", models.DateTimeField(null=True)),
                ("overdue_listed", models.BooleanField(default=False)),
                (
                    "author",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.role",
                    ),
                ),
                (
                    "challenges",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="governance.memory",
                    ),
                ),
                (
                    "ended_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.project",
                        verbose_name="project",
                    ),
                ),
                (
                    "promoted_to",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sources",
                        to="governance.memory",
                    ),
                ),
                ("resembles", models.ManyToManyField(related_name="resembled_by", to="governance.memory")),
                (
                    "reviewer",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "role",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.role",
                    ),
                ),
                (
                    "superseded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="supersedes",
                        to="governance.memory",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tasks.task",
                    ),
                ),
            ],
            options={
                "verbose_name": "memory",
                "verbose_name_plural": "memory",
            },
        ),
        migrations.CreateModel(
            name="Evidence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "source",
                    models.CharField(
                        choices=[("internal", "first-hand"), ("external", "outside source")],
                        default="internal",
                        max_length=8,
                        verbose_name="source",
                    ),
                ),
                ("text", models.TextField(verbose_name="text")),
                ("digest", models.CharField(max_length=32)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="written")),
                ("signals", models.JSONField(default=list)),
                ("cites", models.JSONField(default=list)),
                (
                    "author",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.role",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tasks.task",
                    ),
                ),
                (
                    "candidate",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="evidence", to="governance.memory"
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="governance.memory",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Bucket",
            fields=[
                ("seat", models.BigIntegerField(primary_key=True, serialize=False)),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="buckets",
                        to="governance.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Candidate",
            fields=[],
            options={
                "verbose_name": "candidate",
                "verbose_name_plural": "memory review",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("governance.memory",),
        ),
        migrations.CreateModel(
            name="PastMemory",
            fields=[],
            options={
                "verbose_name": "past memory",
                "verbose_name_plural": "past memory",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("governance.memory",),
        ),
        migrations.CreateModel(
            name="Skill",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                ("key", models.TextField(editable=False, help_text="The name, folded for matching.")),
                (
                    "types",
                    models.JSONField(
                        help_text="Each of its own type names, and what it was mapped to.", verbose_name="types"
                    ),
                ),
                (
                    "resolved",
                    models.JSONField(help_text="Each of its own type names, and the standard type that it stands for."),
                ),
                ("never_long_term", models.JSONField(default=list, verbose_name="never long-term")),
                ("write_rules", models.JSONField(default=list, verbose_name="write rules")),
                ("adapter", models.TextField(blank=True, verbose_name="adapter")),
                ("registered_by", models.TextField(verbose_name="registered by")),
                ("registered_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="registered")),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.project",
                        verbose_name="project",
                    ),
                ),
            ],
            options={
                "verbose_name": "skill contract",
                "verbose_name_plural": "skill contracts",
            },
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                fields=["shelf", "status", "memory_class", "weight", "created_at", "id"], name="memory_briefing"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["shelf", "status", "id"], name="memory_listing"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["digest", "shelf", "status"], name="memory_same_text"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["memory_class", "status", "created_at"], name="memory_by_class"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["task", "memory_class", "status"], name="memory_by_task"),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "memory_class__in",
                        [
                            "system_rules",
                            "tool_rules",
                            "long_term_memory",
                            "reusable_lessons",
                            "project_facts",
                            "proactive_state",
                            "daily_memory",
                            "working_buffer",
                            "learning_candidates",
                        ],
                    )
                ),
                name="memory_class",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("memory_class", "learning_candidates"),
                        ("status__in", ["collecting_evidence", "ready_for_promotion", "promoted", "discarded"]),
                    ),
                    models.Q(
                        models.Q(("memory_class", "learning_candidates"), _negated=True),
                        (
                            "status__in",
                            [
                                "in_force",
                                "superseded",
                                "retired",
                                "cleared",
                                "collecting_evidence",
                                "ready_for_promotion",
                                "promoted",
                                "discarded",
                            ],
                        ),
                        models.Q(
                            ("status__in", ["collecting_evidence", "ready_for_promotion", "discarded"]), _negated=True
                        ),
                    ),
                    _connector="OR",
                ),
                name="memory_status_fits_class",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("project__isnull", True), ("role__isnull", True), ("scope", "global")),
                    models.Q(("project__isnull", False), ("scope", "project")),
                    models.Q(("project__isnull", False), ("role__isnull", False), ("scope", "role")),
                    _connector="OR",
                ),
                name="memory_scope_has_its_owner",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("reviewer__isnull", False),
                    models.Q(
                        ("scope", "global"),
                        ("memory_class__in", ["system_rules", "tool_rules"]),
                        _connector="OR",
                        _negated=True,
                    ),
                    _connector="OR",
                ),
                name="memory_rule_or_global_needs_a_person",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("memory_class", "learning_candidates"),
                    ("source", "internal"),
                    ("reviewer__isnull", False),
                    _connector="OR",
                ),
                name="memory_external_needs_a_person",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("memory_class", "project_facts"), ("scope", "global"), _negated=True),
                name="memory_project_fact_stays_home",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("slot__isnull", True), ("status", "in_force"), _connector="OR"),
                name="memory_slot_while_in_force",
            ),
        ),
        migrations.AddConstraint(
            model_name="skill",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="skill_name_once"),
        ),
    ]
