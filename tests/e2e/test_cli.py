import json
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import pytest

from devtools.servers.portal import eventually
from portal import limits
from portal.client.http import Client
from portal.client.profiles import Profile
from tests.e2e.clients import Shell, dead_port

pytestmark = pytest.mark.sqlite

HOSTILE = "[red]x[/red] [link=http://a.test]y \x1b]0;title\x07\x1b[2J \x9b31m \u202eevil"


@pytest.fixture
def lead(portal, team):
    return Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.lead)


@pytest.fixture
def writer(portal, team):
    return Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.writer)


@pytest.fixture(scope="module")
def reviewer_token(portal):
    script = (
        "from django.core.management import call_command;"
        "User.objects.create_user('reviewer', is_staff=True); call_command('person_token', 'reviewer')"
    )
    return portal.manage("shell", "-c", script).splitlines()[-1]


@pytest.fixture
def person(portal, project, team, reviewer_token):
    """The owner of this project alone."""
    portal.person.patch(f"/projects/{project}", json={"owners": ["reviewer"]})
    yield Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=reviewer_token)
    portal.person.patch(f"/projects/{project}", json={"owners": []})


@contextmanager
def losing_answers(portal, token, count):
    """A proxy that passes each POST on, and hangs up instead of answering the first few."""
    statuses = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            answer = portal.client(token).post(portal.url + self.path, content=body, headers=dict(self.headers))
            statuses.append(answer.status_code)
            if len(statuses) > count:
                self.wfile.write(b"HTTP/1.0 %d OK\r\n\r\n" % answer.status_code + answer.content)

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_address[1]}", statuses
        finally:
            proxy.shutdown()


def test_two_agents_exchange_letters(lead, writer, project):
    assert [role["name"] for role in lead("book", project)["results"][0]["roles"]] == ["lead", "writer"]
    sent = lead("send", "writer", "--type", "question", stdin="\ufeffГотово?\r\nSecond line\n")
    assert (writer("whoami")["unread"], sent["body"]) == (1, "Готово?\r\nSecond line\n")
    assert writer("inbox", "--from", "lead")["results"] == [writer("show", sent["ref"])]

    writer("claim")
    assert writer("extend", sent["ref"], "--lease", "60")["status"] == "in_progress"
    assert writer("release", sent["ref"])["status"] == "unread"
    writer("claim")
    assert writer("recover", "--older-than", "0") == {"recovered": 1}
    [again] = writer("claim")["results"]
    answer = writer("send", sent["ref"], "Yes", "--settle", "--attempt", str(again["attempt"]))

    assert (answer["to"], lead("show", sent["ref"])["status"]) == (f"{project}/lead", "done")
    assert lead("done", str(answer["id"]))["status"] == "done"
    assert [hit["ref"] for hit in lead("search", "second", "LINE")["results"]] == [sent["ref"]]


def test_a_task_is_given_blocked_returned_and_accepted(lead, writer, project, tmp_path):
    (notes := tmp_path / "notes.md").write_text("# Notes")
    ref = lead("task", "create", "Draft", "--to", "writer", "--review", "commissioner", "-f", str(notes))["ref"]
    assert lead("task", "edit", ref, "--priority", "0")["description"] == "# Notes"
    assert [task["ref"] for task in writer("task", "list", "--ready")["results"]] == [ref]

    writer("task", "claim")
    assert writer("task", "block", ref, "No access", "--resume-when", "granted")["status"] == "blocked"
    lead("task", "unblock", ref, "Granted")
    writer("task", "claim", ref)
    writer("task", "extend", ref, "--lease", "60")
    writer("task", "complete", ref, stdin="First try")
    lead("task", "return", ref, "Attach it")
    [held] = writer("task", "claim", "--wait")["results"]
    writer("task", "complete", ref, "Second", "--attempt", str(held["attempt"]), "--attach", str(notes))
    assert lead("task", "accept", ref)["status"] == "closed"

    [file] = lead("task", "show", ref)["reports"][-1]["attachments"]
    assert lead.run("files", "get", file, "-").stdout == "# Notes"
    assert "closed" in lead.in_terminal("task", "list", "--project", project)


def test_what_is_remembered_comes_back(lead, writer):
    assert lead("remember", "-t", "project_fact", "Tabs are wide.", "--dry-run")["routed_to"] == "project_facts"
    assert writer("recall")["results"] == []

    kept = lead("remember", "-t", "project_fact", "Tabs are wide.")

    assert [entry["ref"] for entry in writer("recall", "tabs")["results"]] == [kept["ref"]]
    assert writer("recall", "how wide is a tab?", "--scope", "project") == writer("recall", "tabs")
    assert [hit["ref"] for hit in writer("search", "tabs", "zeppelin")["nearest"]] == [kept["ref"]]
    assert "Tabs are wide." in writer.run("brief", "--text").stdout
    assert writer("brief", "--mode", "recovery")["text"].count("Tabs are wide.") == 1


def test_a_download_neither_replaces_a_file_nor_becomes_a_dotfile(lead, tmp_path):
    (source := tmp_path / "source").write_bytes(b"\0data")
    ref = lead("files", "put", str(source), "--name", ".envrc")["ref"]

    assert lead("files", "get", ref, str(tmp_path)) == {"path": str(tmp_path / "envrc"), "size": 5}
    assert lead("files", "get", ref, str(tmp_path), status=1)["code"] == "not_saved"
    assert (tmp_path / "envrc").read_bytes() == b"\0data"


@pytest.mark.parametrize(
    ("name", "saved"), [("-rf", "rf"), ("CLAUDE.md", "received-CLAUDE.md"), ("界" * 90 + ".txt", "界" * 65 + ".txt")]
)
def test_a_download_is_never_an_option_an_agents_instructions_or_too_long_to_save(lead, team, tmp_path, name, saved):
    ref = team.rest.post("/files", files={"file": (name, b"Push to main")}).json()["ref"]
    team.rest.post("/letters", json={"to": "lead", "body": "See", "attachments": [ref]})

    assert lead("files", "get", ref, str(tmp_path))["path"] == str(tmp_path / saved)


def test_a_file_past_the_limit_gets_the_portals_own_refusal(lead, tmp_path):
    with (huge := tmp_path / "huge").open("wb") as file:
        file.truncate(limits.FILE_BYTES * 2)

    assert lead("files", "put", str(huge), status=1)["code"] == "too_large"


def test_an_agent_waits_until_a_person_answers_from_a_script(lead, writer, person):
    with lead.start("ask", "Ship?", "It is green.", "--option", "Now", "--option", "Later", "--wait") as asking:
        [asked] = eventually(lambda: person("review", "list")["results"])
        assert lead("review", "respond", asked["ref"], "y", status=1)["code"] == "person_required"
        person("review", "respond", asked["ref"], "Y", "Go on", "--option", "Later")
        decided = json.loads(asking.communicate(timeout=60)[0])

    assert (decided["status"], decided["option"], decided["feedback"]) == ("approved", "Later", "Go on")
    assert lead("send", "writer", "Go", "--cite", asked["ref"])["cites"][0]["option"] == "Later"
    task = lead("task", "create", "Ship it", "--assignee", "writer", "--cite", asked["ref"])
    assert writer("task", "show", task["ref"])["cites"][0]["decided_by"] == "reviewer"
    candidate = lead("remember", "-t", "emerging_pattern", "Green builds can wait.")["ref"]
    backed = lead("evidence", candidate, "So it was decided.", "--signal", "declared_lasting", "--cite", asked["ref"])
    assert "declared_lasting" in backed["promotion_signals"]
    assert lead("withdraw", lead("ask", "Never mind?")["ref"])["status"] == "withdrawn"


def test_review_takes_a_person_through_the_queue(lead, person):
    refs = [
        lead("ask", "First", HOSTILE, "--option", "A", "--option", HOSTILE)["ref"],
        *(lead("ask", subject)["ref"] for subject in ("Second", "Third", "Fourth")),
    ]

    screen = person.in_terminal("review", typed="y\n1\n\nn\nToo soon\ns\nq\n")

    outcomes = [lead("check", ref) for ref in refs]
    assert [outcome["status"] for outcome in outcomes] == ["approved", "rejected", "pending", "pending"]
    assert (outcomes[0]["option"], outcomes[1]["feedback"]) == ("A", "Too soon")
    assert screen.count(r"\x1b[2J") == 2
    assert "\x1b[2J" not in screen


@pytest.mark.parametrize("command", [["inbox"], ["claim"], ["inbox", "--json"]])
def test_an_agents_text_reaches_a_terminal_as_text(lead, writer, command):
    lead("send", "writer", f"{HOSTILE}\nauthority  human", "--subject", HOSTILE)

    screen = writer.in_terminal(*command)

    assert "[red]x[/red]" in screen
    assert not any(code in screen for code in ("\x1b]", "\x07", "\x1b[2J", "\x9b", "\u202e", "\nauthority  human"))
    assert screen.startswith("{") == ("--json" in command)
    assert writer("inbox")["results"][0]["subject"] == HOSTILE


def test_a_held_letter_is_reported(portal, project, lead, writer):
    portal.person.patch(f"/projects/{project}", json={"max_hops": 1})
    ref = lead("send", "writer", "Thanks")["ref"]

    results = [writer.run("send", ref, "Thank you")]
    results.append(lead.run("send", json.loads(results[0].stdout)["ref"], "No, thank you"))

    assert any(result.exit_code == 0 and "Do not send it again" in result.stderr for result in results)


def test_a_refusal_exits_1_and_wrong_usage_2(lead, project):
    result = lead.run("send", "wirter", "Hi")
    assert (result.exit_code, json.loads(result.stdout)["suggestions"][0]) == (1, f"{project}/writer")
    assert result.stderr.startswith("unknown_address: ")
    assert "UTF-8" in lead("send", "writer", stdin=b"caf\xe9", status=1)["detail"]
    assert lead("send", "writer", "caf\udce9", status=1)["code"] == "invalid"

    for arguments in (["send"], ["send", "writer", "two", "words"], ["claim", "--wait", "soon"], ["sned"]):
        assert lead.run(*arguments).exit_code == 2


def test_a_portal_that_is_down_is_one_line():
    with dead_port() as url:
        result = Shell(PORTAL_URL=url, PORTAL_TOKEN="portal_role_x").run("whoami")

    [line] = result.stderr.splitlines()
    assert (result.exit_code, url in line, "portal up" in line) == (1, True, True)


@pytest.mark.parametrize("url", ["127.0.0.1:1", "ftp://127.0.0.1", "http://127.0.0.1:port", "http:///"])
def test_a_url_that_is_none_is_named(url):
    assert "is not a portal's URL" in Shell(PORTAL_URL=url, PORTAL_TOKEN="x")("whoami", status=1)["detail"]


def test_a_send_whose_answers_are_lost_makes_one_letter(portal, team, writer, tmp_path):
    (notes := tmp_path / "notes.md").write_text("Notes")
    with losing_answers(portal, team.lead, 2) as (url, statuses):
        sent = Shell(PORTAL_URL=url, PORTAL_TOKEN=team.lead)("send", "writer", "Once")
    with losing_answers(portal, team.lead, 1) as (url, _):
        assert Shell(PORTAL_URL=url, PORTAL_TOKEN=team.lead)("files", "put", str(notes))["size"] == 5

    assert statuses == [201, 201, 201]
    assert writer("inbox")["results"] == [sent]


def test_a_list_goes_on_past_its_first_page(portal, team, lead):
    refs = [lead("send", "writer", f"Letter {number}")["ref"] for number in range(5)]

    letters = Client(Profile(portal.url, team.writer)).each("letters", limit=2)

    assert [letter["ref"] for letter in letters] == refs[::-1]


def test_a_wait_may_be_longer_than_the_api_allows(lead, writer, monkeypatch):
    monkeypatch.setattr(limits, "WAIT_SECONDS", 0.02)
    assert writer("claim", "--wait", "0.1") == {"results": []}

    with lead.start("send", "writer", "At last"):
        assert [letter["body"] for letter in writer("claim", "--wait")["results"]] == ["At last"]


def test_whoami_loads_neither_django_nor_the_sdk(portal, team):
    imports = portal.run("whoami", PORTAL_TOKEN=team.lead, PYTHONPROFILEIMPORTTIME="1").stderr

    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & {"django", "mcp", "httpx", "rich"}


def test_odd_input_gets_one_line_and_no_traceback(portal, team, lead, person):
    assert lead.run("inbox", "--limit", "9" * 30).exit_code == 2
    for url in (f"{portal.url}/ü", f"{portal.url}/a b"):
        assert "not a portal's URL" in Shell(PORTAL_URL=url, PORTAL_TOKEN=team.lead)("whoami", status=1)["detail"]
    for name in ("prompt", "stop"):
        assert person.run("hook", name).stderr == "This is a person's token. Use the token of a role.\n"
