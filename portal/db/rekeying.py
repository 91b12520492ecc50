"""Brings the stored secrets under the present key, and finds those that no key opens."""

import logging
from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db.models import TextField
from django.db.models.functions import Cast

from portal.db.encrypted import EncryptedTextField, Undecrypted, decrypt, derive_key
from portal.db.transactions import write_transaction

log = logging.getLogger(__name__)


def check_stored_secrets() -> None:
    if settings.PORTAL_OLD_SECRET_KEY:
        _encrypt_again(derive_key(settings.PORTAL_OLD_SECRET_KEY))
    if closed := sum(isinstance(decrypt(stored), Undecrypted) for _row, _column, stored in _stored_secrets()):
        log.warning(
            "This portal's secret key does not open %s of its stored secrets, so their channels send nothing. "
            "Set PORTAL_OLD_SECRET_KEY to the earlier key (PORTAL_SECRET_KEY, or else the text of the data folder's "
            "file secret_key) and restart, or enter the secrets again in the admin.",
            closed,
        )


@write_transaction
def _encrypt_again(old_key: str) -> None:
    for row, column, stored in _stored_secrets():
        if not isinstance(text := decrypt(stored, [old_key]), Undecrypted):
            row.filter(stored=stored).update(**{column: text})  # Unless someone has just changed it.


def _stored_secrets() -> Iterator[tuple[Any, str, str]]:
    """A queryset of the one row, the column's name, and the ciphertext."""
    for model in apps.get_models():
        for field in model._meta.local_fields:
            if isinstance(field, EncryptedTextField):
                rows: Any = model._base_manager.annotate(stored=Cast(field.name, TextField()))
                for pk, stored in rows.filter(stored__gt="").values_list("pk", "stored"):
                    yield rows.filter(pk=pk), field.name, stored
