import json

import pytest

from messaging.models import Channel
from portal.models import Project
from portal.text.redacting import Redactor
from tests.admin.desk import Desk
from tests.admin.furnishing import HOSTILE, Furnished
from tests.cast import ok, refused
from tests.governance.everywhere import tables_with
from tests.governance.notes import TWO_SIGNALS, distil, in_force, remember
from tests.runs.permissions import allow, at_work, confirmation_of, may

WORD = "xqzwvkjx"
SECRET = f'The "vault" opens\nto {WORD}, как всегда.'


def erase(person, entry):
    return person.do(f"memory/{entry['id']}/erase")


def test_the_text_goes_from_the_entry_its_past_its_evidence_and_every_copy(owner, manager, writer, tester):
    Channel.objects.create(project=Project.objects.get(), events=["memory.ready"], kind="webhook")
    note = {
        "type": "tool_gotcha",
        "text": f"Raw: {WORD} it is. " * 30,
        "key": WORD,
        "why_it_matters": f"{WORD} matters",
    }
    raw = ok(writer.request("POST", "memory", note, key="first"), 201)
    evidence = {"text": f"I saw {WORD} too", "signals": TWO_SIGNALS}
    ok(owner.request("POST", f"memory/candidates/{raw['id']}/evidence", evidence, key="second"))
    owner.do(f"memory/candidates/{raw['id']}/keep", text=f"Perhaps {WORD}")
    first = distil(owner, raw, f"Say {WORD} at the door")
    entry = ok(owner.request("POST", f"memory/{first['id']}/replace", {"text": SECRET}, key="third"))
    remember(tester, "key_event", SECRET.upper())
    remember(tester, "project_fact", f"Note: {SECRET} Knock first.")
    owner.decide(manager.ask(), "reject", feedback=SECRET)
    ok(tester.request("POST", "letters", {"to": "writer", "body": f"Remember:\n> {SECRET}"}, key="fourth"), 201)
    session = Desk(owner).client.session
    session.update({"unsent": {"typed": {"text": SECRET}}})  # As the first release kept a refused form.
    session.save()
    assert {"django_session", "messaging_notification", "portal_idempotencykey", "portal_search"} <= tables_with(WORD)
    assert writer.list("memory/recall", q=WORD)

    erased = erase(owner, entry)

    assert tables_with(WORD) == set()
    assert writer.list("memory/recall", q=WORD) == []
    assert (erased["text"], erased["status"], bool(erased["erased_at"])) == ("[erased]", "retired", True)
    assert in_force(writer) == ["Note: [erased] Knock first."]
    assert ok(writer.request("POST", "memory", note, key="first"), 201)["id"] == raw["id"]
    assert ("erased", "owner") in [(one["verb"], one["actor"]) for one in owner.list("events", ref=entry["ref"])]
    refused(owner.post(f"memory/{entry['id']}/restore"), 409, "wrong_status")
    assert erase(owner, entry) == erased


def test_an_erased_text_is_not_kept_again(owner, writer, tester):
    erase(owner, remember(writer, "project_fact", SECRET))
    for type_ in ("project_fact", "key_event", "explicit_correction"):
        assert "erased" in remember(tester, type_, SECRET, 200)["reason"]
    candidate = remember(tester, "explicit_correction", "Knock first")
    refused(tester.post(f"memory/candidates/{candidate['id']}/evidence", text=SECRET), 400, "not_memory")
    assert tables_with(WORD) == set()


def test_it_leaves_what_only_follows_it_and_the_projects_of_others(owner, writer, editor):
    remember(editor, "project_fact", SECRET)
    letter = editor.send(to="human", body=SECRET)
    old = remember(writer, "project_fact", SECRET, key="door")
    remember(writer, "project_fact", "The vault has a new lock", key="door")

    erase(owner, old)

    assert (in_force(writer), in_force(editor)) == (["The vault has a new lock"], [SECRET])
    assert editor.read(f"letters/{letter['id']}")["body"] == SECRET


def test_a_request_that_lost_some_words_cannot_be_approved(owner, manager, writer):
    text, run = f"deploy --key {WORD}", at_work(owner, writer)
    allow(owner, f"sudo {text}", project="shop")
    call, other_call = may(run, f"{text} --force", call="one"), may(run)
    drafts = [manager.ask(body=f"May I {text}?"), manager.ask(options=[text, "Wait"])]

    erase(owner, remember(writer, "project_fact", text))

    for pk in (call["confirmation"], *(draft["id"] for draft in drafts)):
        refused(owner.post(f"confirmations/{pk}/decide", decision="approve"), 409, "already_decided")
    assert confirmation_of(owner, other_call)["status"] == "pending"
    told = [one["body"] for one in manager.list("letters") if one["type"] == "decision"]
    assert ["erased a secret" in body for body in told] == [True, True]
    assert may(run, f"{text} --force", call="one")["status"] == "denied"
    assert may(run, "sudo [erased]")["status"] == "pending"
    assert tables_with(WORD) == set()


@pytest.mark.parametrize("text", [f"Say {WORD}", f"The door's word is {WORD}, and it is changed every second year"])
def test_it_goes_from_the_slug_of_a_task(owner, writer, text):
    task = ok(owner.post("tasks", project="shop", title=f"Try: {text}", assignee="writer"), 201)
    assert WORD in task["slug"]

    erase(owner, remember(writer, "project_fact", text))

    assert tables_with(WORD) == set()
    assert ok(owner.patch(f"tasks/{task['id']}", description="Once"))["title"] == "Try: [erased]"


def test_a_global_copy_needs_a_superuser(owner, boss, writer):
    entry = remember(writer, "stable_fact", SECRET)
    everywhere = remember(boss, "stable_fact", SECRET, scope="global")
    assert everywhere["ref"] in refused(owner.post(f"memory/{entry['id']}/erase"), 403, "forbidden")["detail"]

    Desk(boss).post("governance_memory_erase", entry["id"])

    assert tables_with(WORD) == set()


@pytest.mark.slow
def test_it_reaches_every_column_that_takes_a_long_text(owner):
    shop = Furnished(owner, "shop")
    shop.pause(False)
    entry = remember(owner, "project_fact", HOSTILE)
    assert len(tables_with("evil.example")) > 12

    erase(owner, entry)

    # That one has the runner's random name for a call.
    assert tables_with("evil.example") == {"runs_permissioncall"}


@pytest.mark.sqlite
@pytest.mark.parametrize("text", [SECRET, "保险箱的口令是芝麻开门，不要外传", "**pw**: hunter2!!"])
def test_a_copy_is_found_however_it_was_quoted(text):
    redact = Redactor([text]).redact
    escaped = [json.dumps(text)[1:-1], json.dumps(json.dumps(text, ensure_ascii=False), ensure_ascii=False)[3:-3]]
    for copy in [text, " ".join(text.split()), text.replace("\n", "\r\n> "), *escaped]:
        assert redact({"all": [f"Before {copy} after"]}) == {"all": ["Before [erased] after"]}


@pytest.mark.sqlite
def test_common_words_and_longer_numbers_are_no_copies():
    answer = {"status": "done", "body": "Done on port 8080", "text": "done"}
    assert Redactor(["done", "port 80"]).redact(answer) == answer | {"text": "[erased]"}
