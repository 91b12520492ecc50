"""Checks the lengths in a request before any field works on its value. DRF would read a list first, and count it last.

The length of prose is its service's rule, which checks it before anything else.
"""

from typing import Any

from rest_framework import serializers

from portal import limits

# On every route these name something that is looked up, so no service has a limit for them.
_ADDRESSES = {"to", "cc", "from", "project", "role", "assignee", "reviewer", "notify", "lead"}
_NAMES = {*_ADDRESSES, "owners", "events", "skill", "type"}
_PARSED = (serializers.ChoiceField, serializers.DateTimeField)


def excess_in(name: str, field: serializers.Field, value: Any) -> str | None:
    """What is too long, if anything is. An `Input` inside the value checks its own fields."""
    if isinstance(value, str):
        if len(value) > limits.LINE_CHARS and (name in _NAMES or isinstance(field, _PARSED)):
            return too_long(value)
    elif isinstance(value, list | dict):
        is_counted = isinstance(field, serializers.ListField | serializers.ListSerializer)
        most = (is_counted and getattr(field, "max_length", None)) or limits.LIST_ITEMS
        if len(value) > most:
            return f"Give at most {most:,} items; this has {len(value):,}."
        if isinstance(field, serializers.ListField) and isinstance(value, list):
            return next(filter(None, (excess_in(name, field.child, one) for one in value)), None)
    return None


def too_long(value: str, most: int = limits.LINE_CHARS) -> str:
    return f"The limit is {most:,} characters; this has {len(value):,}."
