import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                (
                    "process",
                    models.CharField(
                        choices=[("beat", "beat"), ("worker", "worker")],
                        max_length=20,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("seen_at", models.DateTimeField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Wakeup",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("bell", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("address", models.CharField(max_length=100, verbose_name="address")),
                ("key", models.TextField(editable=False, help_text="The address, folded for matching.", unique=True)),
                ("qualified", models.CharField(blank=True, max_length=300, verbose_name="repository")),
                ("description", models.TextField(blank=True, verbose_name="description")),
                (
                    "topology",
                    models.CharField(
                        choices=[
                            ("open", "Open: any role may write to any other"),
                            ("hub", "Hub: members speak only with the lead"),
                        ],
                        default="open",
                        max_length=8,
                        verbose_name="topology",
                    ),
                ),
                (
                    "human_contact",
                    models.CharField(
                        choices=[("lead", "Only the lead"), ("any", "Every role")],
                        default="lead",
                        max_length=8,
                        verbose_name="who may approach a person",
                    ),
                ),
                ("max_hops", models.PositiveIntegerField(default=20, verbose_name="most hops between agents")),
                (
                    "max_active_tasks",
                    models.PositiveIntegerField(blank=True, null=True, verbose_name="most tasks held at once"),
                ),
                (
                    "required_report_fields",
                    models.JSONField(blank=True, default=list, verbose_name="required report fields"),
                ),
                (
                    "retention_days",
                    models.PositiveIntegerField(blank=True, null=True, verbose_name="days to keep finished letters"),
                ),
                ("paused", models.BooleanField(default=False, verbose_name="paused")),
                ("archived", models.BooleanField(default=False, verbose_name="archived")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="created")),
                (
                    "owners",
                    models.ManyToManyField(
                        blank=True, related_name="projects", to=settings.AUTH_USER_MODEL, verbose_name="owners"
                    ),
                ),
            ],
            options={
                "verbose_name": "project",
                "verbose_name_plural": "projects",
            },
        ),
        migrations.CreateModel(
            name="Role",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                ("key", models.TextField(editable=False, help_text="The name, folded for matching.")),
                ("display_name", models.CharField(blank=True, max_length=100, verbose_name="display name")),
                ("description", models.TextField(blank=True, verbose_name="description")),
                ("is_lead", models.BooleanField(default=False, verbose_name="lead")),
                ("archived", models.BooleanField(default=False, verbose_name="archived")),
                ("last_taken", models.JSONField(default=list, editable=False)),
                ("counts_after", models.BigIntegerField(default=0, editable=False)),
                ("last_seen_at", models.DateTimeField(blank=True, null=True, verbose_name="last seen")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="created")),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="roles",
                        to="portal.project",
                        verbose_name="project",
                    ),
                ),
            ],
            options={
                "verbose_name": "role",
                "verbose_name_plural": "roles",
            },
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("hint", models.CharField(editable=False, max_length=24, verbose_name="begins with")),
                ("label", models.CharField(blank=True, max_length=300, verbose_name="label")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="created")),
                ("expires_at", models.DateTimeField(blank=True, null=True, verbose_name="expires")),
                ("revoked_at", models.DateTimeField(blank=True, null=True, verbose_name="revoked")),
                ("last_used_at", models.DateTimeField(blank=True, null=True, verbose_name="last used")),
                (
                    "role",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tokens",
                        to="portal.role",
                        verbose_name="role",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="person",
                    ),
                ),
            ],
            options={
                "verbose_name": "token",
                "verbose_name_plural": "tokens",
            },
        ),
        migrations.CreateModel(
            name="IdempotencyKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=255)),
                ("fingerprint", models.CharField(max_length=64)),
                ("status", models.PositiveSmallIntegerField()),
                ("answer", models.JSONField()),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "token",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="portal.token"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "actor_kind",
                    models.CharField(
                        choices=[("role", "agent"), ("person", "person"), ("system", "portal")],
                        max_length=8,
                        verbose_name="kind",
                    ),
                ),
                ("actor", models.TextField(verbose_name="who")),
                ("verb", models.CharField(max_length=40, verbose_name="what")),
                ("ref", models.TextField(verbose_name="object")),
                ("detail", models.JSONField(default=dict, verbose_name="detail")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="when")),
                (
                    "actor_project",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.project",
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
                    "token",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.token",
                        verbose_name="token",
                    ),
                ),
            ],
            options={
                "verbose_name": "event",
                "verbose_name_plural": "events",
            },
        ),
        migrations.AddConstraint(
            model_name="project",
            constraint=models.CheckConstraint(
                condition=models.Q(("topology__in", ["open", "hub"])), name="project_topology"
            ),
        ),
        migrations.AddConstraint(
            model_name="project",
            constraint=models.CheckConstraint(
                condition=models.Q(("human_contact__in", ["lead", "any"])), name="project_human_contact"
            ),
        ),
        migrations.AddConstraint(
            model_name="role",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="role_name_once"),
        ),
        migrations.AddConstraint(
            model_name="role",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_lead", True)), fields=("project",), name="role_one_lead"
            ),
        ),
        migrations.AddConstraint(
            model_name="role",
            constraint=models.CheckConstraint(
                condition=models.Q(("archived", True), ("is_lead", True), _negated=True), name="role_lead_not_archived"
            ),
        ),
        migrations.AddConstraint(
            model_name="token",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("role__isnull", True), ("user__isnull", False)),
                    models.Q(("role__isnull", False), ("user__isnull", True)),
                    _connector="OR",
                ),
                name="token_has_one_holder",
            ),
        ),
        migrations.AddConstraint(
            model_name="idempotencykey",
            constraint=models.UniqueConstraint(fields=("token", "key"), name="idempotency_key_once"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["ref", "id"], name="event_by_ref"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["created_at"], name="event_by_time"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["project", "id"], name="event_by_project"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("actor_project__isnull", False)),
                fields=["actor_project", "id"],
                name="event_by_actor_project",
            ),
        ),
    ]
