from collections.abc import Mapping
from typing import Any

from django.db.models import Model


def apply_changes(instance: Model, wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Set the attributes, and return those that really changed, so that a repeated edit leaves no trace."""
    changed = {name: value for name, value in wanted.items() if getattr(instance, name) != value}
    for name, value in changed.items():
        setattr(instance, name, value)
    return changed
