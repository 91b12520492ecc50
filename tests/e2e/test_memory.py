import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.db import connection
from playwright.sync_api import expect

from devtools.servers.portal import eventually
from tests.governance.samples import first
from tests.governance.samples.fakes import Fakes

CORRECTION = "pytest hung again, and I had to be told to give it a timeout"
LESSON = "Long test runs need a timeout"
RULE = "Always run pytest with --timeout=120"


def post(agent, path, **body):
    return agent.post(path, json=body).raise_for_status().json()


def assert_usable_on_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    violations = Axe().run(page).response["violations"]
    assert [
        (one["id"], one["nodes"][0]["html"]) for one in violations if one["impact"] in ("serious", "critical")
    ] == []


def test_a_correction_becomes_a_tool_rule_only_through_a_person_and_retiring_undoes_it(portal, project, page, tmp_path):
    manager, writer = portal.team(project, "manager", "writer")
    other_token = portal.token(f"{project}/manager")

    def what_the_other_role_has():
        pulled = portal.run("memory", "pull", str(tmp_path), PORTAL_TOKEN=other_token)
        assert pulled.returncode == 0, pulled.stderr
        tools = tmp_path / "TOOLS.md"
        return manager.get("briefing").json()["text"], tools.read_text() if tools.exists() else ""

    for title in ("Fix the basket", "Fix the search"):
        task = post(manager, "tasks", title=title, assignee="writer")
        candidate = post(writer, "memory", type="explicit_correction", text=CORRECTION, task=task["ref"])
        assert not any(CORRECTION in agent.get("briefing").json()["text"] for agent in (manager, writer))
    assert candidate["promotion_signals"] == ["recurs"]
    post(writer, f"memory/candidates/{candidate['id']}/evidence", text="So did tox", signals=["generalises"])

    page.goto("/admin/governance/candidate/")
    page.get_by_role("link", name=CORRECTION).click()
    expect(page.locator("#evidence li")).to_have_count(3)
    assert_usable_on_a_phone(page)
    page.get_by_label("The words that agents will be told").fill(LESSON)
    page.get_by_role("button", name="Promote").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Lesson")
    assert LESSON in manager.get("briefing").json()["text"]

    page.get_by_label("The words that agents will be told").fill(RULE)
    page.get_by_label("Tool rule").check()
    page.get_by_role("button", name="Promote").click()
    expect(page.locator("#trail")).to_contain_text(CORRECTION)
    assert_usable_on_a_phone(page)
    assert [RULE in text for text in what_the_other_role_has()] == [True, True]

    page.get_by_role("button", name="Retire").click()
    expect(page.get_by_role("status")).to_contain_text("Retired")
    assert not any(said in text for text in what_the_other_role_has() for said in (RULE, LESSON, CORRECTION))


def test_feedback_that_cannot_be_staged_comes_back_in_its_box(portal, project, page):
    [manager] = portal.team(project, "manager")
    asked = post(manager, "confirmations", subject="Publish?", body="The notes")
    too_long = "Never promise dates. " * 200

    def reject_with(feedback):
        page.get_by_label("Feedback", exact=True).fill(feedback)
        page.get_by_label("stage my feedback").check()
        page.get_by_role("button", name="Reject").click()

    page.goto(f"/admin/messaging/confirmation/{asked['id']}/")
    reject_with(too_long)
    expect(page.get_by_role("alert")).to_contain_text("cannot be kept as a correction")
    expect(page.get_by_label("Feedback", exact=True)).to_have_value(too_long)
    reject_with("Never promise dates.")

    expect(page.get_by_text("Your feedback is in memory")).to_be_visible()
    assert [one["text"] for one in manager.get("memory/candidates").json()["results"]] == ["Never promise dates."]


@pytest.mark.sqlite
def test_a_refused_secret_is_nowhere_in_the_data_folder_or_the_logs(portal, project):
    [agent] = portal.team(project, "lead")
    secrets = first.secrets(Fakes(3))[::4]
    kept = f"The catalogue of {project} is kept"

    for number, text in enumerate([*secrets, kept]):
        answer = agent.post(
            "memory", json={"type": "stable_fact", "text": text}, headers={"Idempotency-Key": str(number)}
        )
        assert answer.json().get("code") == (None if text == kept else "secret_detected")

    written = b"".join(path.read_bytes() for path in portal.folder.rglob("*") if path.is_file() and stays(path))
    assert [text for text in [*secrets, kept] if text.encode() in written] == [kept]


def stays(path):
    """The broker's files come and go while they are being read."""
    return "broker" not in path.parts


@pytest.mark.parametrize("key", [None, "status"])
def test_agents_that_write_at_once_leave_one_entry_in_force(portal, project, key):
    agents = portal.team(project, *(f"agent{number}" for number in range(6)))

    def write(number):
        return post(agents[number], "memory", type="project_fact", text=f"Value {number if key else 0}", key=key)

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(write, range(6)))

    assert len(agents[0].get("memory").json()["results"]) == 1


def test_beat_consolidates_as_soon_as_it_finds_that_today_has_had_no_run(portal, project):
    [agent] = portal.team(project, "lead")
    ids = [post(agent, "memory", type="key_event", text=f"The export ran out of disk {day}")["id"] for day in range(3)]
    three_days_pass = f"""
from datetime import timedelta
from governance.models import Consolidation, Memory
first = Memory.objects.get(pk={ids[0]})
for days, pk in enumerate({ids}, 1):
    then = first.created_at - timedelta(days)
    Memory.objects.filter(pk=pk).update(text=first.text, digest=first.digest, created_at=then)
Consolidation.objects.all().delete()
"""
    portal.manage("shell", "-c", three_days_pass)

    [candidate] = eventually(lambda: agent.get("memory/candidates").json()["results"])

    assert (candidate["author"], candidate["evidence_count"]) == ("system", 3)


@pytest.mark.sqlite
@pytest.mark.sqlite
def test_a_rule_is_replaced_from_its_card_in_one_step(new_portal, project, sign_in, tmp_path):
    portal = new_portal()  # Other modules leave items in the shared one's queue.
    [writer], token = portal.team(project, "lead"), portal.token(f"{project}/lead")
    old, proposed, new = "Refund without asking", "Refunds should need approval", "Ask before any refund"
    post(portal.person, "memory", type="workflow_rule", text=old, key="refunds", project=project)
    candidate = post(writer, "memory", type="workflow_rule", text=proposed, key="refunds")
    signals = ["generalises", "declared_lasting"]
    post(portal.person, f"memory/candidates/{candidate['id']}/evidence", text="A refund went wrong", signals=signals)

    page = sign_in(portal)
    card = page.locator(f"#memory-{candidate['id']}")
    left, right = (card.locator(".memory-pair").get_by_text(text).bounding_box() for text in (old, proposed))
    assert (left["y"], left["x"] + left["width"] <= right["x"]) == (right["y"], True)
    assert_usable_on_a_phone(page)
    card.get_by_label("The words that agents will be told").fill(new)
    card.get_by_role("button", name="Replace the rule").click()

    expect(page.get_by_role("status")).to_contain_text("Replaced")
    assert portal.run("memory", "pull", str(tmp_path), PORTAL_TOKEN=token).returncode == 0
    for told in (writer.get("briefing").json()["text"], "".join(path.read_text() for path in tmp_path.glob("*.md"))):
        assert [text in told for text in (old, proposed, new)] == [False, False, True]


def test_an_erased_secret_is_in_no_file_and_a_person_does_it_from_a_shell(portal, project):
    [agent], word = portal.team(project, "lead"), "xqzwvkjx"

    def as_a_person(*words):
        done = portal.run("memory", *words, PORTAL_TOKEN=portal.person_token)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def files_with_it():
        files = [path for path in portal.folder.rglob("*") if path.is_file() and stays(path)]
        return [path.name for path in files if word.encode() in path.read_bytes()]

    for number in range(20):
        note = {"type": "project_fact", "text": f"Door {number} opens to {word}. " * 100, "key": "door"}
        entry = agent.post("memory", json=note, headers={"Idempotency-Key": str(number)}).json()
    entry = as_a_person("replace", entry["ref"], f"Every door opens to {word}")
    assert files_with_it() or connection.vendor == "postgresql"

    assert as_a_person("erase", entry["ref"], "--yes")["text"] == "[erased]"

    assert (files_with_it(), agent.get("search", params={"q": word}).json()["results"]) == ([], [])


@pytest.mark.sqlite
def test_an_erase_that_a_reader_holds_up_says_so_and_is_finished_by_the_next(portal, project):
    [agent], word = portal.team(project, "lead"), b"jxkvwzqx"
    entry = post(agent, "memory", type="project_fact", text=f"The gate opens to {word.decode()}")

    with closing(sqlite3.connect(portal.home / "portal.sqlite3", isolation_level=None)) as backup:
        backup.executescript("BEGIN; SELECT count(*) FROM governance_memory;")
        held_up = portal.person.post(f"memory/{entry['id']}/erase")

    assert (held_up.status_code, "Erase it again" in held_up.text) == (503, True)
    assert agent.get("memory").json()["results"] == []
    post(portal.person, f"memory/{entry['id']}/erase")
    assert not any(word in path.read_bytes() for path in portal.home.glob("portal.sqlite3*"))
