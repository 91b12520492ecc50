from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("messaging", "0014_telegram")]

    operations = [
        migrations.RemoveField("telegrambot", "last_message_id"),
        migrations.AddField("telegrambot", "failing_since", models.DateTimeField(null=True)),
        # With a default, so that migrating back can fill it.
        migrations.AlterField("telegrammessage", "sent_after", models.BigIntegerField(default=0)),
        migrations.RemoveField("telegrammessage", "sent_after"),
        migrations.AddField("telegrammessage", "sent_again", models.BooleanField(default=False)),
        migrations.AddField("telegrammessage", "other_ids", models.JSONField(default=list)),
    ]
