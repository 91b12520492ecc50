import logging
from typing import Any

from django.db import OperationalError, migrations, models

from portal.db.encrypted import EncryptedTextField, plain_text


def encrypt_rows(apps: Any, schema_editor: Any) -> None:
    """The field reads plain text as well as its own, so this can run again after a crash."""
    for channel in apps.get_model("messaging", "Channel").objects.all():
        channel.save(update_fields=["url", "secret"])


def decrypt_rows(apps: Any, schema_editor: Any) -> None:
    channels = apps.get_model("messaging", "Channel").objects
    for pk, *secrets in list(channels.values_list("pk", "url", "secret")):
        url, secret = (models.Value(plain_text(text), models.TextField()) for text in secrets)
        channels.filter(pk=pk).update(url=url, secret=secret)


def drop_old_pages(apps: Any, schema_editor: Any) -> None:
    """A database keeps the bytes of a changed row until its file is rewritten."""
    if not apps.get_model("messaging", "Channel").objects.exists():
        return
    with schema_editor.connection.cursor() as cursor:
        if schema_editor.connection.vendor == "postgresql":
            cursor.execute("VACUUM (FULL, ANALYZE) messaging_channel")
        else:
            cursor.execute("VACUUM")
            busy, *_pages = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if busy:
                raise OperationalError("another program is reading it. Close that, and start again")
    logging.getLogger("portal.upgrades").warning(
        "The channels' URLs and signing secrets are now encrypted. Earlier backups, and any before-upgrade file "
        "in the data folder, still hold them as plain text: delete those once you no longer need them."
    )


class Migration(migrations.Migration):
    atomic = False  # VACUUM cannot run in a transaction.

    dependencies = [("messaging", "0012_daily_digests")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField("channel", "url", EncryptedTextField()),
                migrations.AlterField(
                    "channel", "secret", EncryptedTextField(blank=True, help_text="Signs a webhook's requests.")
                ),
            ]
        ),
        migrations.RunPython(encrypt_rows, decrypt_rows, atomic=True),
        migrations.RunPython(drop_old_pages, migrations.RunPython.noop),
    ]
