from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("portal", "0009_token_makers"),
        ("runs", "0004_landing"),
        ("tasks", "0011_reservations"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["ended_at"], name="run_by_end"),
        ),
    ]
