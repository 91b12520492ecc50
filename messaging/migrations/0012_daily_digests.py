import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("messaging", "0011_channel_makers"),
        ("portal", "0009_token_makers"),
    ]

    operations = [
        migrations.CreateModel(
            name="DailyDigest",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="daily_digest",
                        serialize=False,
                        to="portal.project",
                    ),
                ),
                ("until", models.DateTimeField()),
            ],
        ),
    ]
