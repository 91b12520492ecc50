"""A backup's secrets are encrypted too: with a key of its own, which it carries, or else with the portal's."""

from collections.abc import Callable, Sequence
from typing import Any

from portal.db.encrypted import EncryptedTextField


def with_secrets(convert: Callable[[str], str], fields: Sequence[Any]) -> Callable[[Sequence[Any]], Sequence[Any]]:
    """A function that converts the secrets among a row's values."""
    places = {place for place, field in enumerate(fields) if isinstance(field, EncryptedTextField)}

    def converted(row: Sequence[Any]) -> Sequence[Any]:
        return [convert(value) if value and place in places else value for place, value in enumerate(row)]

    return converted if places else lambda row: row
