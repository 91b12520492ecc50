"""Turns the English in `Notification.error` into codes and values. Words that it does not know are kept verbatim."""

import re
from typing import Any

from django.db import migrations, models

# As the first release wrote them.
SENTENCES = {
    "not_taken": "The service did not take it. Check the URL's token and recipients.",
    "apprise_stopped": "Apprise stopped with status %(status)s.",
    "sender_crashed": "The portal could not send it (%(cause)s).",
    "timed_out": "The receiver did not answer within %(seconds)s s.",
    "connection_failed": "The connection to the receiver failed (%(cause)s).",
    "http_answer": "The receiver answered %(answer)s.",
    "redirected": "Redirects are not followed: give the final URL.",
    "smtp_answer": "The mail server answered %(code)s.",
    "check_login": "Check the user name and the password.",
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
            if values.get("cause") == "its certificate is not trusted":
                values["cause"] = {"code": "untrusted_certificate", "values": {}}
            return [{"code": code, "values": values}, *sentences_in(text[found.end() :])]
    return [{"code": "verbatim", "values": {"text": text}}]


def convert(apps: Any, schema_editor: Any) -> None:
    rows = apps.get_model("messaging", "Notification").objects.using(schema_editor.connection.alias)
    for pk, text in list(rows.exclude(error="").values_list("pk", "error")):
        rows.filter(pk=pk).update(errors=sentences_in(text))


def worded(sentence: dict[str, Any]) -> str:
    english = SENTENCES | {"verbatim": "%(text)s", "untrusted_certificate": "its certificate is not trusted"}
    values = {name: value if isinstance(value, str) else worded(value) for name, value in sentence["values"].items()}
    return str(english.get(sentence["code"], sentence["code"]) % values)


def convert_back(apps: Any, schema_editor: Any) -> None:
    rows = apps.get_model("messaging", "Notification").objects.using(schema_editor.connection.alias)
    for pk, errors in list(rows.exclude(errors=[]).values_list("pk", "errors")):
        rows.filter(pk=pk).update(error=" ".join(map(worded, errors)))


class Migration(migrations.Migration):
    dependencies = [("messaging", "0001_initial")]

    operations = [
        migrations.AddField("notification", "errors", models.JSONField(default=list, verbose_name="error")),
        migrations.RunPython(convert, convert_back),
    ]
