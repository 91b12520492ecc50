from django.db import migrations, models

INDEXES = {
    "memory_briefing": ["namespace", "status", "memory_class", "weight", "created_at", "id"],
    "memory_listing": ["namespace", "status", "id"],
    "memory_same_text": ["digest", "namespace", "status"],
}


class Migration(migrations.Migration):
    dependencies = [("governance", "0001_initial")]

    operations = [
        *(migrations.RemoveIndex(model_name="memory", name=name) for name in INDEXES),
        migrations.RenameField(model_name="memory", old_name="shelf", new_name="namespace"),
        migrations.RenameField(model_name="bucket", old_name="seat", new_name="cell"),
        *(migrations.AddIndex("memory", models.Index(fields=fields, name=name)) for name, fields in INDEXES.items()),
    ]
