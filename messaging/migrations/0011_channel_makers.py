from typing import Any

from django.conf import settings
from django.db import migrations


def read_from_the_audit_trail(apps: Any, schema_editor: Any) -> None:
    people = dict(apps.get_model(settings.AUTH_USER_MODEL).objects.values_list("username", "pk"))
    channels, events = apps.get_model("messaging", "Channel").objects, apps.get_model("portal", "Event").objects
    for pk in list(channels.values_list("pk", flat=True)):
        history = events.filter(ref=f"ch:{pk}", verb__in=["created", "changed"]).order_by("pk")
        for verb, name, detail in history.values_list("verb", "actor", "detail"):
            if verb == "created" or "url" in detail.get("fields", []):
                channels.filter(pk=pk).update(made_by=people.get(name))


class Migration(migrations.Migration):
    dependencies = [("messaging", "0010_channel_health")]

    operations = [migrations.RunPython(read_from_the_audit_trail, migrations.RunPython.noop)]
