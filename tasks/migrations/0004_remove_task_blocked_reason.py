"""Apart from the conversion, since PostgreSQL may refuse to alter a table whose rows the same transaction changed."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("tasks", "0003_blocked_reasons")]

    operations = [migrations.RemoveField("task", "blocked_reason")]
