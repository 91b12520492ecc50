import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("portal", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="LooseContent",
            fields=[
                ("sha256", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("since", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Channel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                (
                    "kind",
                    models.CharField(
                        choices=[("apprise", "email or chat"), ("webhook", "webhook")],
                        max_length=8,
                        verbose_name="kind",
                    ),
                ),
                ("url", models.TextField()),
                ("masked_url", models.TextField(verbose_name="destination")),
                ("secret", models.TextField(blank=True, help_text="Signs a webhook's requests.")),
                ("events", models.JSONField(default=list, verbose_name="events")),
                ("paused", models.BooleanField(default=False, verbose_name="paused")),
                ("removed", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="created")),
                ("failures_in_a_row", models.PositiveIntegerField(default=0)),
                ("rests_until", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="channels",
                        to="portal.project",
                        verbose_name="project",
                    ),
                ),
            ],
            options={
                "verbose_name": "notification channel",
                "verbose_name_plural": "notification channels",
            },
        ),
        migrations.CreateModel(
            name="File",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=300, verbose_name="name")),
                ("size", models.PositiveBigIntegerField(verbose_name="size")),
                ("sha256", models.CharField(db_index=True, max_length=64)),
                ("attached", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
                    "role",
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
                "verbose_name": "file",
                "verbose_name_plural": "files",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Confirmation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("has_files", models.BooleanField(default=False, editable=False)),
                ("type", models.CharField(max_length=64, verbose_name="type")),
                ("subject", models.CharField(max_length=300, verbose_name="subject")),
                ("body", models.TextField(verbose_name="body")),
                ("options", models.JSONField(default=list, verbose_name="options")),
                ("task_id", models.BigIntegerField(db_index=True, null=True)),
                ("digest", models.CharField(max_length=64)),
                ("imported", models.BooleanField(default=False, verbose_name="imported")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="asked")),
                ("expires_at", models.DateTimeField(verbose_name="expires")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "pending"),
                            ("approved", "approved"),
                            ("rejected", "rejected"),
                            ("expired", "expired"),
                            ("withdrawn", "withdrawn"),
                            ("superseded", "superseded"),
                        ],
                        default="pending",
                        max_length=12,
                        verbose_name="status",
                    ),
                ),
                ("option", models.CharField(blank=True, max_length=300, verbose_name="chosen option")),
                ("feedback", models.TextField(blank=True, verbose_name="feedback")),
                ("ended_at", models.DateTimeField(null=True, verbose_name="ended")),
                (
                    "asker",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.role",
                        verbose_name="asked by",
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="decided by",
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
                    "supersedes",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="revisions",
                        to="messaging.confirmation",
                    ),
                ),
                ("attachments", models.ManyToManyField(editable=False, related_name="%(class)ss", to="messaging.file")),
            ],
            options={
                "verbose_name": "confirmation",
                "verbose_name_plural": "confirmations",
            },
        ),
        migrations.CreateModel(
            name="ImportedMessage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=64)),
                ("became", models.BigIntegerField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Letter",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("has_files", models.BooleanField(default=False, editable=False)),
                ("has_citations", models.BooleanField(default=False, editable=False)),
                (
                    "authority",
                    models.CharField(
                        choices=[("peer", "agent"), ("human", "person"), ("system", "portal")],
                        max_length=8,
                        verbose_name="authority",
                    ),
                ),
                ("type", models.CharField(max_length=64, verbose_name="type")),
                ("subject", models.CharField(max_length=300, verbose_name="subject")),
                ("body", models.TextField(verbose_name="body")),
                ("in_reply_to", models.BigIntegerField(null=True)),
                ("thread_root", models.BigIntegerField(null=True)),
                ("task_id", models.BigIntegerField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="sent")),
                ("hops", models.PositiveIntegerField(default=0, verbose_name="hops")),
                ("follows", models.BigIntegerField(null=True)),
                ("chain_root", models.BigIntegerField(null=True)),
                ("assignment", models.CharField(max_length=64, null=True)),
                ("withheld", models.BooleanField(default=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("unread", "unread"),
                            ("in_progress", "in progress"),
                            ("done", "done"),
                            ("dead", "dead"),
                            ("held", "held"),
                            ("dropped", "dropped"),
                        ],
                        default="unread",
                        max_length=12,
                        verbose_name="status",
                    ),
                ),
                ("attempt", models.PositiveIntegerField(default=0, verbose_name="attempt")),
                ("lost_attempt", models.PositiveIntegerField(default=0)),
                ("expiries", models.PositiveSmallIntegerField(default=0)),
                ("claimed_at", models.DateTimeField(null=True)),
                ("lease_expires_at", models.DateTimeField(null=True, verbose_name="lease ends")),
                ("attachments", models.ManyToManyField(editable=False, related_name="%(class)ss", to="messaging.file")),
                (
                    "cites",
                    models.ManyToManyField(
                        editable=False, related_name="citing_%(class)ss", to="messaging.confirmation"
                    ),
                ),
                (
                    "confirmation",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="messaging.confirmation",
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
                    "recipient",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.role",
                    ),
                ),
                (
                    "sender",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.role",
                    ),
                ),
                (
                    "sender_project",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="portal.project",
                    ),
                ),
            ],
            options={
                "verbose_name": "letter",
                "verbose_name_plural": "letters",
            },
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("delivery_id", models.UUIDField(default=uuid.uuid4)),
                ("event", models.CharField(max_length=64, verbose_name="event")),
                ("about", models.TextField(help_text="The ref of the object.")),
                ("headline", models.TextField(help_text="The portal's own words.")),
                ("title", models.TextField(blank=True, help_text="An agent's words.")),
                ("path", models.TextField()),
                ("data", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="created")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "waiting"),
                            ("sending", "sending"),
                            ("delivered", "delivered"),
                            ("failed", "failed"),
                            ("dismissed", "not delivered"),
                        ],
                        default="pending",
                        max_length=12,
                        verbose_name="status",
                    ),
                ),
                ("attempt", models.PositiveIntegerField(default=0, verbose_name="attempts")),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("lease_expires_at", models.DateTimeField(null=True)),
                ("failing_since", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True, verbose_name="error")),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "channel",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notifications",
                        to="messaging.channel",
                    ),
                ),
            ],
            options={
                "verbose_name": "notification",
                "verbose_name_plural": "notifications",
            },
        ),
        migrations.AddConstraint(
            model_name="channel",
            constraint=models.CheckConstraint(
                condition=models.Q(("kind__in", ["apprise", "webhook"])), name="channel_kind"
            ),
        ),
        migrations.AddIndex(
            model_name="file",
            index=models.Index(condition=models.Q(("attached", False)), fields=["created_at"], name="file_unattached"),
        ),
        migrations.AddIndex(
            model_name="confirmation",
            index=models.Index(fields=["project", "id"], name="confirmation_by_project"),
        ),
        migrations.AddIndex(
            model_name="confirmation",
            index=models.Index(fields=["status", "expires_at"], name="confirmation_queue"),
        ),
        migrations.AddConstraint(
            model_name="confirmation",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("status__in", ["pending", "approved", "rejected", "expired", "withdrawn", "superseded"])
                ),
                name="confirmation_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="confirmation",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("status__in", ["approved", "rejected"]),
                        models.Q(("decided_by__isnull", False), ("imported", True), _connector="OR"),
                    ),
                    models.Q(
                        models.Q(("status__in", ["approved", "rejected"]), _negated=True), ("decided_by__isnull", True)
                    ),
                    _connector="OR",
                ),
                name="confirmation_decided_by_a_person",
            ),
        ),
        migrations.AddConstraint(
            model_name="confirmation",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status", "pending"), ("ended_at__isnull", True)),
                    models.Q(models.Q(("status", "pending"), _negated=True), ("ended_at__isnull", False)),
                    _connector="OR",
                ),
                name="confirmation_ended_unless_pending",
            ),
        ),
        migrations.AddConstraint(
            model_name="importedmessage",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="message_imported_once"),
        ),
        migrations.AddIndex(
            model_name="letter",
            index=models.Index(fields=["recipient", "id"], name="letter_inbox"),
        ),
        migrations.AddIndex(
            model_name="letter",
            index=models.Index(fields=["status", "recipient", "id"], name="letter_queue"),
        ),
        migrations.AddIndex(
            model_name="letter",
            index=models.Index(fields=["sender", "id"], name="letter_sent"),
        ),
        migrations.AddIndex(
            model_name="letter",
            index=models.Index(fields=["created_at"], name="letter_by_time"),
        ),
        migrations.AddIndex(
            model_name="letter",
            index=models.Index(fields=["project", "id"], name="letter_by_project"),
        ),
        migrations.AddIndex(
            model_name="letter",
            index=models.Index(
                condition=models.Q(("sender_project__isnull", False)),
                fields=["sender_project", "id"],
                name="letter_from_project",
            ),
        ),
        migrations.AddIndex(
            model_name="letter",
            index=models.Index(
                condition=models.Q(("thread_root__isnull", False)), fields=["thread_root", "id"], name="letter_thread"
            ),
        ),
        migrations.AddIndex(
            model_name="letter",
            index=models.Index(
                condition=models.Q(("assignment__isnull", False)),
                fields=["assignment", "created_at"],
                name="letter_assignment",
            ),
        ),
        migrations.AddIndex(
            model_name="letter",
            index=models.Index(
                condition=models.Q(("task_id__isnull", False)), fields=["task_id", "id"], name="letter_by_task"
            ),
        ),
        migrations.AddConstraint(
            model_name="letter",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("authority", "peer"), ("person__isnull", True), ("sender__isnull", False)),
                    models.Q(("authority", "human"), ("person__isnull", False), ("sender__isnull", True)),
                    models.Q(("authority", "system"), ("person__isnull", True), ("sender__isnull", True)),
                    _connector="OR",
                ),
                name="letter_authority_matches_sender",
            ),
        ),
        migrations.AddConstraint(
            model_name="letter",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["unread", "in_progress", "done", "dead", "held", "dropped"])),
                name="letter_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="letter",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("lease_expires_at__isnull", False), ("status", "in_progress")),
                    models.Q(models.Q(("status", "in_progress"), _negated=True), ("lease_expires_at__isnull", True)),
                    _connector="OR",
                ),
                name="letter_leased_while_in_progress",
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(fields=["channel", "id"], name="notification_by_channel"),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(fields=["status", "channel", "id"], name="notification_queue"),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(fields=["status", "ended_at"], name="notification_ended"),
        ),
        migrations.AddConstraint(
            model_name="notification",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["pending", "sending", "delivered", "failed", "dismissed"])),
                name="notification_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="notification",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status", "sending"), ("lease_expires_at__isnull", False)),
                    models.Q(models.Q(("status", "sending"), _negated=True), ("lease_expires_at__isnull", True)),
                    _connector="OR",
                ),
                name="notification_leased_while_sending",
            ),
        ),
    ]
