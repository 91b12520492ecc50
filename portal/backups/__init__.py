"""A backup is one ZIP file that either database can load. docs/reference/storage.md describes its format."""

from collections.abc import Iterable
from typing import Any

from django.apps.registry import Apps

from portal.extensions import ExtensionPoint

FORMAT = 1
MANIFEST = "manifest.json"
SEARCH_INDEX = "search.jsonl"
FILES = "files/"

# Sign-ins, failed logins, heartbeats and wake-ups mean nothing on another day.
_PASSING_APPS = {"admin", "axes", "sessions"}
_PASSING_MODELS = {"portal.heartbeat", "portal.uptime", "portal.wakeup"}
# A restored portal builds these anew.
_PASSING_MODELS |= {"portal.indexprogress", "governance.entryterms", "governance.posting"}


class BackupError(Exception):
    """Its message is the whole story, for a terminal."""


@ExtensionPoint
def stored_names() -> Iterable[str]:
    """The names, in the `attachments` storage, that an app's rows refer to."""
    raise NotImplementedError


def lasting_models(apps: Apps) -> list[Any]:
    return [
        model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label not in _PASSING_APPS
        and model._meta.label_lower not in _PASSING_MODELS
        and not model._meta.proxy
    ]


def table_entry(model: Any) -> str:
    return f"tables/{model._meta.label_lower}.jsonl"
