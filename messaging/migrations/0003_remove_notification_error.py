"""Apart from the conversion, since PostgreSQL may refuse to alter a table whose rows the same transaction changed."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("messaging", "0002_notification_errors")]

    operations = [migrations.RemoveField("notification", "error")]
