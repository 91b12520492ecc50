"""Agents' text stays text in every page, export and notification."""

import csv
import io
import re
from html.parser import HTMLParser

import pytest
from django.apps import apps
from django.db.models import CharField, JSONField, TextField
from django.utils import timezone

from messaging.models import Notification, TelegramBot
from messaging.senders import wording
from tests.admin.desk import CSRF, Desk, url
from tests.admin.every_page import answers_of, fetch, paths
from tests.admin.furnishing import HOSTILE, MARK, NAME, Furnished

pytestmark = pytest.mark.slow

# The text columns that the portal fills, or that take only a slug or an address.
NO_FREE_TEXT = {
    "BudgetStop": "limit",
    "Channel": "url masked_url secret events",
    "Confirmation": "type digest",
    "Event": "verb",
    "Evidence": "digest signals cites revoked_cites",
    "File": "sha256",
    "Letter": "type assignment",
    "LostClaim": "cause",
    "Memory": "digest gist type namespace evidence_tasks signals",
    "Notification": "event about path",
    "PermissionCall": "fingerprint",
    "PermissionRequest": "fingerprint",
    "Project": "required_report_fields timezone",
    "Remark": "action",
    "Reservation": "lineage",
    "Role": "last_taken",
    "Run": "runner program letters asked commissioned",
    "Schedule": "cron",
    "Task": "landed_commit slug blocked_reasons",
    "TelegramBot": "token username language code poll_errors send_errors",
    "TelegramMessage": "key other_ids",
    "TelegramNotice": "text",
    "Token": "digest hint",
    "TranscriptEntry": "call",
}
NEVER_SHOWN = {"FollowUp", "IdempotencyKey", "ImportedMessage", "LooseContent", "Wakeup", "WantedKey"}
NEVER_SHOWN |= {"EntryTerms", "IndexProgress", "Posting", "Submission"}


@pytest.fixture
def shop(owner, boss):
    paired = {"account_id": 1, "account_name": NAME, "paired_at": timezone.now()}
    TelegramBot.objects.create(person=boss.user, token="1:a", telegram_id=1, username="a_bot", **paired)
    return Furnished(owner, f"={MARK}<hostile>")


class Inspector(HTMLParser):
    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        assert "hostile" not in (tag, *found)
        assert tag != "script" or found.get("src", "").startswith("/static/") or found.get("type") == "application/json"
        for name, value in attributes:
            assert not name.startswith("on")
            assert not (name.startswith(("x-", "style")) and MARK in (value or ""))
            assert name not in ("src", "srcset") or value.startswith("/static/")
            assert name not in ("href", "action", "formaction") or not re.match(r"\s*(javascript|data):", value)


def formulas_in(text):
    """As a spreadsheet would cut it, whichever separator it expects."""
    tables = (csv.reader(io.StringIO(text, newline=""), delimiter=separator) for separator in ",;\t")
    return [cell for table in tables for row in table for cell in row if re.match(r'[\s"]*[-=+@]', cell)]


def inspect(path, answer):
    assert "no-store" in answer["Cache-Control"], path
    if "text/html" in answer["Content-Type"]:
        Inspector().feed(answer.text)
        assert "script-src 'self'" in answer["Content-Security-Policy"], path
        return answer.text
    assert answer["Content-Disposition"].startswith("attachment"), path
    assert answer["X-Content-Type-Options"] == "nosniff", path
    if "text/csv" not in answer["Content-Type"]:
        assert answer["Content-Type"] == "application/octet-stream", path
        return ""
    text = answer.body.decode("utf-8-sig")
    assert formulas_in(text) == [], path
    return text


@pytest.mark.parametrize("place", ["{}", '<p title="{}">', "<p title='{}'>", "<textarea>{}</textarea>"])
def test_the_checks_notice_text_that_was_not_escaped(place):
    with pytest.raises(AssertionError):
        Inspector().feed(place.format(HOSTILE))
    assert formulas_in(f'1,"a{HOSTILE}"')


def test_every_column_of_free_text_is_given_hostile_text(shop):
    harmless = {
        f"{model.__name__}.{field.name}"
        for model in apps.get_models()
        if model.__module__.startswith(("portal", "messaging", "tasks", "governance", "runs"))
        and not (model._meta.proxy or model.__name__ in NEVER_SHOWN)
        for field in model._meta.fields
        if isinstance(field, CharField | TextField | JSONField) and not field.choices
        if "<hostile>" not in str(list(model.objects.values_list(field.name)))
    }
    assert harmless - {f"{model}.{name}" for model, names in NO_FREE_TEXT.items() for name in names.split()} == set()


@pytest.mark.sqlite
def test_hostile_text_is_inert_on_every_page_and_after_every_button(shop, boss):
    desk = Desk(boss)
    shown = {path: inspect(path, answer) for path, answer in answers_of(desk, boss).items()}

    lists = ["index", "search", "tasks_task_changelist", "governance_memory_changelist", "portal_event_activity"]
    assert all("&lt;script&gt;" in shown[url(name)] for name in lists)
    assert "'=" + MARK in shown[url("portal_event_export")]
    inspect("the export in Russian", fetch(desk, url("portal_event_export"), headers={"Accept-Language": "ru"}))

    buttons = {re.sub(r"\d+", "", path): path for path in paths(boss) if path not in shown}
    for path in buttons.values():
        inspect(path, desk.client.post(path, {"csrfmiddlewaretoken": CSRF}, follow=True))


def test_hostile_text_is_inert_in_every_notification(shop):
    notifications = list(Notification.objects.all())
    kinds = {one.event.partition(".")[0] for one in notifications}
    assert kinds == {"letter", "confirmation", "task", "memory", "run", "role"}
    for one in notifications:
        said = f"{wording.subject(one)}\n{wording.body(one)}".removesuffix(wording.link(one))
        assert MARK in said
        assert not re.search(r"[<>\[\]@]|javascript:|://|^=", said, re.MULTILINE), said
