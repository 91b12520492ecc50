"""Words that stand for what is private, and the text columns that must hold one."""

import re

from django.apps import apps
from django.db.models import CharField, JSONField, TextField

# In every marked text. Outsiders search for it, since a marker that they sent would come back in the answer.
SEARCHED = "quokka"
# Too long to turn up in a random token.
_START = "zqxjvkwy"

# The text columns that are in the address book, or that the portal fills with no word of anyone's.
NOT_PRIVATE = {
    "BudgetStop": "limit",
    "Channel": "masked_url secret events",
    "Confirmation": "digest",
    "EntryTerms": "namespace memory_class",
    "Event": "verb ref",
    "Evidence": "digest signals cites revoked_cites",
    "File": "sha256",
    "FollowUp": "name items arguments",  # Gone by the time that its request is answered.
    "IdempotencyKey": "fingerprint",
    "ImportedMessage": "key",
    "IndexProgress": "name",
    "Letter": "assignment",
    "LooseContent": "sha256",
    "LostClaim": "cause",
    "Memory": "digest gist type namespace evidence_tasks signals",
    "Notification": "event about path",
    "PermissionCall": "fingerprint",
    "PermissionRequest": "fingerprint",
    "Posting": "namespace",
    "Project": "address key qualified description required_report_fields timezone",
    "Remark": "action",
    "Reservation": "lineage",
    "Role": "name key display_name description last_taken",
    "Run": "letters asked commissioned",
    "Schedule": "cron",
    "Skill": "registered_by",
    "Submission": "key fingerprint path",
    "Task": "blocked_reasons landed_commit",
    # A person's own, and no project's. The story pairs no bot.
    "TelegramBot": "token username language code account_name poll_errors send_errors",
    "TelegramMessage": "key other_ids",
    "TelegramNotice": "text",
    "Token": "digest hint",
    "TranscriptEntry": "call",
    "Wakeup": "topic",
    "WantedKey": "lineage",
}


def marker(name):
    """One word, which survives being made a slug, a path or a search term."""
    return _START + re.sub("[^a-z]", "", name.lower())


def marked(name):
    return f"{marker(name)} {SEARCHED}"


def fields(model, names):
    return {name: marked(f"{model} {name}") for name in names.split()}


def markers_in(text):
    return set(re.findall(f"{_START}[a-z]*", text.lower()))


def stored_markers():
    """By column, for every private text column of every model."""
    return {
        f"{model.__name__}.{field.name}": markers_in(str(list(model.objects.values_list(field.name))))
        for model in apps.get_models()
        if model._meta.app_label in ("portal", "messaging", "tasks", "governance", "runs") and not model._meta.proxy
        for field in model._meta.fields
        if isinstance(field, CharField | TextField | JSONField) and not field.choices
        if field.name not in NOT_PRIVATE.get(model.__name__, "").split()
    }
