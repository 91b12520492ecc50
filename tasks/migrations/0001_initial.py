import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("messaging", "0001_initial"),
        ("portal", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("has_files", models.BooleanField(default=False, editable=False)),
                ("has_citations", models.BooleanField(default=False, editable=False)),
                ("slug", models.CharField(max_length=64, verbose_name="slug")),
                ("title", models.CharField(max_length=300, verbose_name="title")),
                ("description", models.TextField(blank=True, verbose_name="description")),
                ("done_when", models.TextField(blank=True, verbose_name="done when")),
                ("revision", models.PositiveIntegerField(default=1)),
                ("reworded_by_agent", models.BooleanField(default=False)),
                ("priority", models.PositiveSmallIntegerField(default=2, verbose_name="priority")),
                ("deadline", models.DateTimeField(blank=True, null=True, verbose_name="deadline")),
                ("overdue_notice_at", models.DateTimeField(null=True)),
                (
                    "review",
                    models.CharField(
                        choices=[("none", "No review"), ("commissioner", "The commissioner"), ("human", "A person")],
                        default="none",
                        max_length=12,
                        verbose_name="review",
                    ),
                ),
                ("escalation", models.BooleanField(default=False, verbose_name="escalation")),
                ("notify_people", models.BooleanField(default=False)),
                ("waiting_on", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="created")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("proposed", "proposed"),
                            ("open", "open"),
                            ("in_progress", "in progress"),
                            ("blocked", "blocked"),
                            ("submitted", "submitted"),
                            ("closed", "closed"),
                            ("cancelled", "cancelled"),
                        ],
                        default="open",
                        max_length=12,
                        verbose_name="status",
                    ),
                ),
                ("moved_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempt", models.PositiveIntegerField(default=0, verbose_name="attempt")),
                ("lost_attempt", models.PositiveIntegerField(default=0)),
                ("lease_seconds", models.PositiveIntegerField(default=0)),
                ("lease_expires_at", models.DateTimeField(null=True, verbose_name="lease ends")),
                ("expiries", models.PositiveSmallIntegerField(default=0)),
                ("lapsed", models.BooleanField(default=False)),
                ("parked", models.BooleanField(default=False)),
                ("blocked_reason", models.TextField(blank=True)),
                (
                    "approved_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "assignee",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.role",
                    ),
                ),
                ("attachments", models.ManyToManyField(editable=False, related_name="%(class)ss", to="messaging.file")),
                (
                    "cites",
                    models.ManyToManyField(
                        editable=False, related_name="citing_%(class)ss", to="messaging.confirmation"
                    ),
                ),
                (
                    "commissioner",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.role",
                    ),
                ),
                ("notify", models.ManyToManyField(related_name="+", to="portal.role")),
                (
                    "origin",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.project",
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
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.project",
                        verbose_name="project",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.role",
                    ),
                ),
            ],
            options={
                "verbose_name": "task",
                "verbose_name_plural": "tasks",
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("has_files", models.BooleanField(default=False, editable=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[("completion", "completion report"), ("blocked", "blocked report")], max_length=12
                    ),
                ),
                ("attempt", models.PositiveIntegerField()),
                ("content", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attachments", models.ManyToManyField(editable=False, related_name="%(class)ss", to="messaging.file")),
                (
                    "author",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="portal.role"
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reports",
                        to="tasks.task",
                    ),
                ),
            ],
            options={
                "verbose_name": "report",
                "verbose_name_plural": "reports",
                "ordering": ["attempt"],
            },
        ),
        migrations.CreateModel(
            name="Remark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("action", models.CharField(max_length=12)),
                ("attempt", models.PositiveIntegerField()),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
                        on_delete=django.db.models.deletion.PROTECT, related_name="remarks", to="tasks.task"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Dependency",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "needs",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="dependents", to="tasks.task"
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="dependencies",
                        to="tasks.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ApprovalRequest",
            fields=[
                (
                    "confirmation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="messaging.confirmation",
                    ),
                ),
                ("revision", models.PositiveIntegerField()),
                (
                    "task",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tasks.task"),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                fields=["project", "status", "waiting_on", "assignee", "priority", "id"], name="task_queue"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["project", "id"], name="task_by_project"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["status", "priority", "id"], name="task_by_status"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["status", "waiting_on", "id"], name="task_ready"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["status", "moved_at"], name="task_by_last_move"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["assignee", "id"], name="task_by_assignee"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["commissioner", "id"], name="task_by_commissioner"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["worker", "status"], name="task_by_worker"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("origin__isnull", False)), fields=["origin", "id"], name="task_by_origin"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("overdue_notice_at__isnull", False)), fields=["overdue_notice_at"], name="task_due"
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("status__in", ["proposed", "open", "in_progress", "blocked", "submitted", "closed", "cancelled"])
                ),
                name="task_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(("review__in", ["none", "commissioner", "human"])), name="task_review"
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(condition=models.Q(("priority__lte", 4)), name="task_priority"),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("commissioner__isnull", False), ("person__isnull", True)),
                    models.Q(("commissioner__isnull", True), ("person__isnull", False)),
                    _connector="OR",
                ),
                name="task_has_one_commissioner",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("lease_expires_at__isnull", False), ("status", "in_progress")),
                    models.Q(models.Q(("status", "in_progress"), _negated=True), ("lease_expires_at__isnull", True)),
                    _connector="OR",
                ),
                name="task_leased_while_in_progress",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status__in", ["in_progress", "submitted", "closed"]), _negated=True),
                    models.Q(("waiting_on", 0), ("worker__isnull", False)),
                    _connector="OR",
                ),
                name="task_started_when_ready",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("escalation", False),
                    ("approved_by__isnull", False),
                    ("status__in", ["proposed", "blocked", "cancelled"]),
                    _connector="OR",
                ),
                name="task_escalation_needs_a_person",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(("parked", False), ("status", "blocked"), _connector="OR"),
                name="task_parked_while_blocked",
            ),
        ),
        migrations.AddConstraint(
            model_name="report",
            constraint=models.UniqueConstraint(fields=("task", "attempt"), name="report_once_per_claim"),
        ),
        migrations.AddConstraint(
            model_name="dependency",
            constraint=models.UniqueConstraint(fields=("task", "needs"), name="dependency_once"),
        ),
        migrations.AddConstraint(
            model_name="dependency",
            constraint=models.CheckConstraint(
                condition=models.Q(("task", models.F("needs")), _negated=True), name="dependency_on_another"
            ),
        ),
    ]
