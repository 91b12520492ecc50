"""Turns the English in `Task.blocked_reason` into codes and values. Words that it does not know are kept verbatim."""

import re
from typing import Any

from django.db import migrations, models

# As the first release wrote them.
SENTENCES = {
    "dependency_cancelled": "It depends on %(ref)s, which was cancelled. Unblocking it drops that dependency.",
    "project_archived": "Its project, %(project)s, was archived.",
    "assignee_archived": "Its assignee, %(role)s, was archived. Give it to another role, then unblock it.",
    "holder_archived": "Its holder, %(role)s, was archived.",
    "parked": "Its lease ran out %(count)s times, so it is parked until a person unblocks it.",
}
PATTERNS = {
    code: re.compile(re.sub(r"%\\\((\w+)\\\)s", r"(?P<\1>.+?)", re.escape(english)) + "(?: |$)")
    for code, english in SENTENCES.items()
}


def sentences_in(text: str) -> list[dict[str, Any]]:
    if not text:
        return []
    for code, pattern in PATTERNS.items():
        if found := pattern.match(text):
            values: dict[str, Any] = found.groupdict()
            return [{"code": code, "values": values}, *sentences_in(text[found.end() :])]
    return [{"code": "verbatim", "values": {"text": text}}]


def convert(apps: Any, schema_editor: Any) -> None:
    rows = apps.get_model("tasks", "Task").objects.using(schema_editor.connection.alias)
    for pk, text in list(rows.exclude(blocked_reason="").values_list("pk", "blocked_reason")):
        rows.filter(pk=pk).update(blocked_reasons=sentences_in(text))


def convert_back(apps: Any, schema_editor: Any) -> None:
    rows = apps.get_model("tasks", "Task").objects.using(schema_editor.connection.alias)
    english = SENTENCES | {"verbatim": "%(text)s"}
    for pk, reasons in list(rows.exclude(blocked_reasons=[]).values_list("pk", "blocked_reasons")):
        text = " ".join(english.get(one["code"], one["code"]) % one["values"] for one in reasons)
        rows.filter(pk=pk).update(blocked_reason=text)


class Migration(migrations.Migration):
    dependencies = [("tasks", "0002_lost_claims")]

    operations = [
        migrations.AddField("task", "blocked_reasons", models.JSONField(default=list)),
        migrations.RunPython(convert, convert_back),
    ]
