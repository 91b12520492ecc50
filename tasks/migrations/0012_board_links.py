from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def link_boards(apps: Any, schema_editor: Any) -> None:
    Task, Dependency, BoardLink = (apps.get_model("tasks", name) for name in ("Task", "Dependency", "BoardLink"))
    ended = ["closed", "cancelled"]
    pairs = {
        *Dependency.objects.exclude(task__status__in=ended).values_list("task__project", "needs__project"),
        *Task.objects.exclude(status__in=ended).exclude(parent=None).values_list("project", "parent__project"),
    }
    pairs |= {pair[::-1] for pair in pairs}
    BoardLink.objects.bulk_create(BoardLink(project_id=one, other_id=other) for one, other in pairs if one != other)


class Migration(migrations.Migration):
    dependencies = [
        ("portal", "0009_token_makers"),
        ("tasks", "0011_reservations"),
    ]

    operations = [
        migrations.CreateModel(
            name="BoardLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "other",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="portal.project",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="portal.project",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "other"), name="board_link_once")],
            },
        ),
        migrations.RunPython(link_boards, migrations.RunPython.noop),
    ]
