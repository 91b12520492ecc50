import socket

import pytest
from django.apps import apps

from governance.credentials import find_credential
from tests.cast import refused
from tests.governance.notes import TWO_SIGNALS, remember
from tests.governance.samples import about_code, first, fourth, held_out, second, third
from tests.governance.samples.fakes import Fakes

TRACES = [
    'Traceback (most recent call last):\n  File "app.py", line 3, in <module>\n    main()\nKeyError: 1',
    "TypeError: x is undefined\r\n    at run (/app/a.js:3:9)\r\n    at /app/b.js:8:1",
    "java.lang.NullPointerException\n\tat shop.Cart.total(Cart.java:42)\n\tat shop.Main.main(Main.java:7)",
    "panic: nil map\n\ngoroutine 1 [running]:\nmain.main()\n\t/app/main.go:8 +0x1d",
    "2025-03-01 10:00:01 INFO start\n2025-03-01 10:00:02 WARN slow\n2025-03-01 10:00:09 ERROR gave up",
    "npm ERR! code E404\nnpm ERR! 404 Not Found\nnpm ERR! A complete log is elsewhere",
    "WARNING: disk is 91% full\nCRITICAL: write failed\nCRITICAL: worker died",
    "INFO: Started server process [71]\nINFO: Waiting for application startup.\nINFO: Application startup complete.",
    "WARNING:root:slow\nCRITICAL:root:stopping\nERROR:root:stopped",
]


@pytest.mark.parametrize(
    ("samples", "refused_secrets", "accepted_notes"),
    [
        (first, (170, 170), (60, 60)),
        (second, (39, 40), (49, 50)),
        (third, (38, 40), (49, 50)),
        (fourth, (34, 40), (37, 40)),
        (about_code, (26, 26), (40, 40)),
        (held_out, (24, 30), (27, 30)),
    ],
    ids=["first", "second", "third", "fourth", "about code", "held out"],
)
def test_the_rates_that_the_manual_gives(samples, refused_secrets, accepted_notes, monkeypatch):
    monkeypatch.delattr(socket, "socket")  # A call to a provider would fail.
    secrets, notes = samples.secrets(Fakes(0)), samples.notes(Fakes(0))

    assert (sum(bool(find_credential(text)) for text in secrets), len(secrets)) == refused_secrets
    assert (sum(not find_credential(text) for text in notes), len(notes)) == accepted_notes


def test_ordinary_notes_are_kept_as_they_were_written(writer):
    for text in first.notes(Fakes(1)):
        assert remember(writer, "project_fact", text)["text"] == text


def test_a_secret_in_any_field_is_refused_and_is_in_no_row_log_or_error(owner, writer, caplog):
    secret = "ghp_" + Fakes(2)(36)
    candidate = remember(writer, "explicit_correction", "Use uv")["id"]
    note, contract = {"type": "stable_fact", "text": "Fine"}, {"types": {"notes": "daily_memory"}}
    noted = ["type", "text", "key", "skill", "why_it_matters", "project", "role"]
    requests = [
        *((writer, "POST", path, note | {field: secret}) for field in noted for path in ("memory", "memory/route")),
        *((writer, "POST", "memory/import", {"items": [note | {field: secret}]}) for field in ("text", "key", "label")),
        *(
            (writer, "PUT", "skills/a", contract | {field: secret})
            for field in ("never_long_term", "write_rules", "adapter")
        ),
        (writer, "PUT", "skills/a", {"types": {secret: "daily_memory"}}),
        (writer, "PUT", "skills/a", {"types": {"notes": secret}}),
        (writer, "PUT", f"skills/{secret}", contract),
        (writer, "POST", f"memory/candidates/{candidate}/evidence", {"text": secret}),
        (owner, "POST", f"memory/candidates/{candidate}/promote", {"text": secret, "signals": TWO_SIGNALS}),
        (owner, "POST", "memory", {"type": "tool_rules", "text": secret}),
    ]

    answers = [refused(who.request(*request, key="retry"), 400, "secret_detected") for who, *request in requests]
    answers += [
        refused(writer.post("memory", **note, **{field: secret}), 400, "invalid") for field in ("scope", "source")
    ]

    rows = [list(model.objects.values_list()) for model in apps.get_models()]
    assert secret not in str([answers, rows, caplog.text])


def test_the_portals_own_tokens_are_secrets(owner, writer):
    for token in (writer.token, owner.token):
        refused(writer.post("memory", type="recovery_hint", text=f"Resume with {token}"), 400, "secret_detected")


@pytest.mark.parametrize("text", TRACES)
def test_raw_logs_and_stack_traces_are_not_memory(writer, text):
    assert "what fixed it" in refused(writer.post("memory", type="key_event", text=text), 400, "not_memory")["detail"]


@pytest.mark.parametrize("label", ["CRITICAL: ", "[WARNING] ", "NOTICE - ", "ERROR: ", "CRITICAL RULE 1: "])
def test_rules_that_begin_like_log_lines_are_kept(writer, label):
    rules = ["Never edit generated files.", "Migrations must be reversible.", "Никогда не пушь в main"]
    remember(writer, "workflow_rule", "\n".join(label + rule for rule in rules))


def test_a_note_may_quote_a_line_of_output(writer):
    remember(
        writer, "tool_gotcha", 'If you see\n  File "app.py", line 3\nERROR no such table\nthen run the migrations.'
    )


@pytest.mark.parametrize("type_", ["small_talk", "guess"])
def test_small_talk_and_guesses_are_not_memory(writer, type_):
    for path in ("memory", "memory/route"):
        refused(writer.post(path, type=type_, text="Probably the cache", source="external"), 400, "not_memory")
