from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("portal", "0002_search_index"),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="pause_reason",
            field=models.TextField(blank=True, default="", verbose_name="reason for the pause"),
        ),
        migrations.AddField(
            model_name="role",
            name="pause_reason",
            field=models.TextField(blank=True, default="", verbose_name="reason for the pause"),
        ),
        migrations.AddField(
            model_name="role",
            name="paused",
            field=models.BooleanField(default=False, verbose_name="paused"),
        ),
    ]
