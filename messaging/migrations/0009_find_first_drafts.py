from django.apps.registry import Apps
from django.db import migrations


def find_first_drafts(apps: Apps, schema_editor: object) -> None:
    """A revision is always newer than the draft that it supersedes."""
    confirmations = apps.get_model("messaging", "Confirmation").objects
    first: dict[int, int] = {}
    for pk, earlier in list(confirmations.exclude(supersedes=None).order_by("pk").values_list("pk", "supersedes")):
        first[pk] = first.get(earlier, earlier)
        confirmations.filter(pk=pk).update(first_draft=first[pk])


class Migration(migrations.Migration):
    dependencies = [("messaging", "0008_answers_and_revoking")]

    operations = [migrations.RunPython(find_first_drafts, migrations.RunPython.noop)]
