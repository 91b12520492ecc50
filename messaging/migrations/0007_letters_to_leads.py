from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Q


def mark(apps: Apps, schema_editor: object) -> None:
    """The address was not kept. Take a hub's letters, and what another project wrote to a lead unasked, as the lead's."""
    to_hub = Q(project__topology="hub") & ~Q(authority="system")
    from_outside = Q(sender_project__isnull=False, in_reply_to=None)
    unfinished = apps.get_model("messaging", "Letter").objects.exclude(status__in=["done", "dropped"])
    unfinished.filter(to_hub | from_outside, recipient__is_lead=True).update(to_lead=True)


class Migration(migrations.Migration):
    dependencies = [("messaging", "0006_copies")]
    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
