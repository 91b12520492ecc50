from typing import Any

from django.conf import settings
from django.db import migrations


def read_from_the_audit_trail(apps: Any, schema_editor: Any) -> None:
    people = dict(apps.get_model(settings.AUTH_USER_MODEL).objects.values_list("username", "pk"))
    tokens = apps.get_model("portal", "Token").objects
    issued = apps.get_model("portal", "Event").objects.filter(verb="issued", actor_kind="person", ref__startswith="t:")
    for ref, name in issued.values_list("ref", "actor"):
        tokens.filter(pk=ref.removeprefix("t:")).update(made_by=people.get(name))


class Migration(migrations.Migration):
    dependencies = [("portal", "0008_people")]

    operations = [migrations.RunPython(read_from_the_audit_trail, migrations.RunPython.noop)]
