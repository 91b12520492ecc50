"""An escalation is its giver's if the task was proposed as it was made, or if the giver's role last marked it."""

from typing import Any

from django.db import migrations, models


def find_who_raised(apps: Any, schema_editor: Any) -> None:
    tasks = apps.get_model("tasks", "Task").objects.using(schema_editor.connection.alias)
    events = apps.get_model("portal", "Event").objects.using(schema_editor.connection.alias)
    for pk in list(tasks.filter(escalation=True, origin__isnull=False).values_list("pk", flat=True)):
        trail = events.filter(ref=f"#{pk}", verb__in=["proposed", "changed"]).order_by("-pk")
        marks = (one for one in trail if one.verb == "proposed" or "escalation" in one.detail.get("fields", ()))
        if (latest := next(marks, None)) and latest.actor_project_id:
            tasks.filter(pk=pk).update(escalated_by_origin=True)


class Migration(migrations.Migration):
    dependencies = [("tasks", "0012_board_links")]

    operations = [
        migrations.AddField("task", "escalated_by_origin", models.BooleanField(db_default=False, default=False)),
        migrations.RunPython(find_who_raised, migrations.RunPython.noop),
    ]
