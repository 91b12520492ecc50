"""`bulk_create` sends no signal, and another app may count on hearing of every project, role or memory."""

from collections.abc import Iterable

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model
from django.db.models.signals import post_save


def send_created(rows: Iterable[Model]) -> None:
    """As saving each for the first time would have."""
    for row in rows:
        post_save.send(type(row), instance=row, created=True, update_fields=None, raw=False, using=DEFAULT_DB_ALIAS)
