"""The commands and the page that read and write users' files, against a real portal."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from devtools.servers.portal import eventually
from portal import limits
from tests.imports.files import as_bytes, message, request

pytestmark = pytest.mark.sqlite


@pytest.fixture
def run(portal):
    def command(token, *arguments, status=0, **variables):
        finished = portal.run(*map(str, arguments), PORTAL_TOKEN=token, **variables)
        assert finished.returncode == status, finished.stdout + finished.stderr
        return json.loads(finished.stdout)

    return command


def test_a_team_moves_in_from_the_command_line(portal, project, run, tmp_path):
    (tmp_path / "book.csv").write_text(f"Адрес;Роль\n{project};Sells things\n", "utf-8-sig")
    assert run(portal.person_token, "import", "book", tmp_path / "book.csv", "--dry-run")["created"] == 1
    assert run(portal.person_token, "import", "book", tmp_path / "book.csv")["created"] == 1

    (tmp_path / "dev.json").write_bytes(as_bytes([message(status="in_progress")]))
    (tmp_path / "human.json").write_bytes(as_bytes([request(read=True)]))
    run(portal.person_token, "import", "mailboxes", tmp_path, "--project", project)

    dev = portal.client(portal.token(f"{project}/dev"))
    [back] = eventually(lambda: dev.post("/inbox/claim", json={"wait": 5}).json()["results"])
    assert (back["body"], back["attempt"]) == ("Content 1", 2)
    verdict = run(portal.token(project), "mailbox", "check-human", "--type", "needs_confirm")["data"]
    assert (verdict["confirmed"], verdict["imported"]) == (False, True)


def test_an_upload_may_pass_the_ordinary_limit_but_not_its_own(portal, project):
    portal.project(project)

    def send(size):
        files = {"file": ("lead.json", b"[]".ljust(size))}
        return portal.person.post("/imports", data={"kind": "mailboxes", "project": project}, files=files)

    assert send(2 * limits.REQUEST_BYTES).status_code == 201
    assert "at most 20 MiB" in send(limits.IMPORT_BYTES + limits.REQUEST_BYTES).json()["detail"]


def test_memory_goes_from_a_file_through_review_into_files_and_out_again(portal, project, run, tmp_path):
    portal.project(project)
    token, file = portal.token(project), tmp_path / "MEMORY.md"
    own = b"\xef\xbb\xbf# Mine\r\n\r\n- Releases are cut from main\r\n"
    file.write_bytes(own)

    [candidate] = run(token, "memory", "import", file)["results"]
    assert run(token, "memory", "pull", tmp_path)["files"] == []
    review = {"text": "Cut releases from main only", "signals": ["generalises", "declared_lasting"]}
    kept = portal.person.post(f"/memory/candidates/{candidate['id']}/promote", json=review).json()

    assert "from main only" in run(token, "memory", "pull", tmp_path, "--check", status=1)["files"][0]["difference"]
    assert file.read_bytes() == own
    run(token, "memory", "pull", tmp_path)
    assert file.read_bytes().startswith(own)
    assert b"Cut releases from main only\r\n" in file.read_bytes()
    assert run(portal.person_token, "memory", "pull", tmp_path, "--check", "--project", project)["changed"] == 0
    again = run(token, "memory", "import", file)
    assert (again["created"], again["known"]) == (0, 1)

    portal.person.post(f"/memory/{kept['id']}/retire").raise_for_status()
    run(token, "memory", "pull", tmp_path)
    assert file.read_bytes() == own


def test_an_import_keeps_lead_ins_and_a_pull_serves_what_it_can(portal, project, run, tmp_path):
    portal.project(project)
    token, file = portal.token(project), tmp_path / "AGENTS.md"
    file.write_text('+++\nscope = "project"\n+++\nIn tests, always:\n- Reset it\nIn production, never:\n- Reset it\n')

    assert run(token, "memory", "import", file)["left_out"] == [{"line": 1, "what": "front matter"}]
    candidates = portal.client(token).get("/memory/candidates").json()["results"]
    assert {one["text"] for one in candidates} == {"In tests, always: Reset it", "In production, never: Reset it"}

    for type in ("project_fact", "key_event"):
        portal.client(token).post("/memory", json={"type": type, "text": f"A {type}"}).raise_for_status()
    (tmp_path / "memory-governor-host.toml").write_text('[targets.daily_memory]\nmode = "single"\npaths = ["../a.md"]')
    pulled = run(token, "memory", "pull", tmp_path, status=1)
    assert (pulled["code"], pulled["changed"]) == ("outside_folder", 1)
    assert "A project_fact" in (tmp_path / "memory/project-facts.md").read_text()


def test_a_secret_stops_a_memory_import_and_is_not_repeated(portal, project, run, tmp_path):
    portal.project(project)
    token = portal.token(project)
    (tmp_path / "MEMORY.md").write_text(f"- Releases are cut from main\n- Sign in with {token}\n")

    refusal = run(token, "memory", "import", tmp_path / "MEMORY.md", status=1)

    assert (refusal["code"], "MEMORY.md, line 2" in refusal["detail"]) == ("secret_detected", True)
    assert token not in str(refusal)
    assert portal.client(token).get("/memory/candidates").json()["results"] == []


def test_a_skill_is_checked_then_registered_and_cannot_reach_the_rules(portal, project, run, tmp_path):
    portal.project(project)
    token = portal.token(project)
    page = "---\nname: review\n---\n## Memory Contract\n- review findings -> `learning_candidates`\n"
    note = {"skill": "review", "type": "review findings", "text": "Tests hide behind sleeps"}
    (tmp_path / "SKILL.md").write_text(page)

    assert run(token, "skills", "check", tmp_path)["routes"] == {"review findings": "learning_candidates"}
    assert portal.client(token).post("/memory", json=note).status_code == 400
    run(token, "skills", "register", tmp_path / "SKILL.md")
    assert portal.client(token).post("/memory", json=note).status_code == 201

    (tmp_path / "SKILL.md").write_text(page + "- habits -> `system_rules`\n")
    assert "only a person makes a rule" in run(token, "skills", "check", tmp_path, status=1)["detail"]


def test_a_person_previews_and_imports_without_choosing_the_files_twice(portal, project, page):
    portal.project(project, "manager")

    def choose(**mailboxes):
        files = [
            {"name": f"{role}.json", "mimeType": "application/json", "buffer": as_bytes(messages)}
            for role, messages in mailboxes.items()
        ]
        page.get_by_label("File", exact=True).set_input_files(files)
        expect(page.locator("#preview")).to_be_empty()
        page.get_by_role("button", name="Preview").click()

    page.get_by_role("link", name="Import").click()
    page.get_by_label("Mailboxes").check()
    page.get_by_label("Project", exact=True).select_option(project)
    choose(dev=[message(status="sent")])
    expect(page.locator("#preview")).to_contain_text("dev.json, message 1")
    choose(dev=[message(number, content="x" * 60_000) for number in range(50)], human=[request()])
    expect(page.locator("#preview")).to_contain_text("unread: 50")
    assert len(portal.person.get(f"/projects/{project}").json()["roles"]) == 1
    violations = Axe().run(page).response["violations"]
    assert [one["id"] for one in violations if one["impact"] in ("serious", "critical")] == []

    page.get_by_role("button", name="Import").click()

    expect(page.get_by_text("Imported: 52 new")).to_be_visible()
    assert portal.client(portal.token(f"{project}/dev")).get("/me").json()["unread"] == 50
