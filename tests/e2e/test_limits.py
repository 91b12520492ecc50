"""One real portal, whose web process has little memory and CPU time to spare. Past either cap it would die or fail."""

import json
import socket
import sqlite3
from contextlib import closing, contextmanager
from http.client import HTTPResponse
from types import SimpleNamespace

import httpx
import psutil
import psycopg
import pytest

from devtools.benchmarks.measuring import children
from devtools.servers.portal import PATIENCE_SECONDS, Portal, eventually
from portal import limits
from tests.e2e.conftest import stores
from tests.e2e.migrated import with_tables
from tests.imports.swelling import shared, swelling_files, workbook

SPARE_BYTES, SPARE_CPU_SECONDS = 250 * 2**20, 20
MCP = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}


@pytest.fixture(scope="module")
def portal():
    settings = {"PORTAL_SETTINGS_MODULE": "tests.e2e.impatient_settings", "PORTAL_SWEEP_SECONDS": "600"}
    with stores() as variables, with_tables(Portal(**variables, **settings)) as capped:
        # What is loaded on first use comes before the caps.
        assert not tool(capped, capped.team("first", "lead")[0], "briefing").json()["result"]["isError"]
        book = workbook(f"<row>{shared(0)}</row><row>{shared(1)}</row>", ["address", "second"])
        assert upload(capped, "book", "book.xlsx", book).status_code == 201
        web = children(capped)["web"]
        if psutil.LINUX:
            web.rlimit(psutil.RLIMIT_DATA, (web.memory_info().data + SPARE_BYTES,) * 2)
            web.rlimit(psutil.RLIMIT_CPU, (int(sum(web.cpu_times()[:2])) + SPARE_CPU_SECONDS,) * 2)
        yield capped
        assert children(capped)["web"] == web
        assert "MemoryError" not in capped.output, capped.output[-3000:]


def rpc(portal, client, **message):
    content = json.dumps({"jsonrpc": "2.0", "id": 1} | message, separators=(",", ":"))
    return client.post(f"{portal.url}/mcp", content=content, headers={**MCP, "Content-Type": "application/json"})


def tool(portal, client, name, /, **arguments):
    return rpc(portal, client, method="tools/call", params={"name": name, "arguments": arguments})


def upload(portal, kind, name, content):
    into = {"project": "first"} if kind == "mailboxes" else {}
    return portal.person.post("/imports", data={"kind": kind, **into}, files={"file": (name, content)})


def sent(portal, data):
    connection = socket.create_connection(("127.0.0.1", portal.port), timeout=PATIENCE_SECONDS)
    connection.sendall(data)
    return connection


def answer_on(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response.status, response.read()


def head(line, token, *more):
    return "\r\n".join(
        [f"{line} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {token}", *more, "\r\n"]
    ).encode()


def is_closed(connection):
    with closing(connection):
        try:
            return connection.recv(1) == b""
        except ConnectionError:
            return True


MANY, LONG = [0] * 200_000, "x" * 1_000_000
PAST_A_LIMIT = {
    "a long list": ("tasks", {"title": "Fix", "depends_on": MANY}, "at most 100 items"),
    "a long list in a step": ("tasks/plan", {"tasks": [{"title": "Fix", "depends_on": MANY}]}, "at most 100 items"),
    "many steps": ("tasks/plan", {"tasks": [{}] * 200_000}, "at most"),
    "many wrong items": ("tasks/plan", {"tasks": [{"title": "Fix", "depends_on": [None] * 100}] * 100}, "null"),
    "many fields": ("letters", dict.fromkeys(map(str, range(70_000)), 0), "fields"),
    "a long field name": ("letters", {LONG: 0}, "no such field"),
    "a long address": ("letters", {"to": LONG, "body": "Hello"}, "300 characters"),
    "a long choice": ("tasks", {"title": "Fix", "review": LONG}, "300 characters"),
    "a long body": ("letters", {"to": "lead", "body": "\u0301\u0316" * 80_000}, "65,536"),
    "nesting": ("letters", b'{"body":' + b"[" * 500_000 + b"]" * 500_000 + b"}", "nested"),
    "a long number": ("letters", b'{"task":' + b"9" * 1_000_000 + b"}", "digits"),
}


@pytest.mark.sqlite
def test_a_request_past_a_limit_is_refused_briefly(portal, team):
    for name, (path, body, cause) in PAST_A_LIMIT.items():
        response = team.rest.post(path, content=body if isinstance(body, bytes) else json.dumps(body))
        assert (response.status_code, cause in response.json()["detail"]) == (400, True), (name, response.text[:500])
        assert len(response.content) <= limits.REFUSAL_BYTES, name


@pytest.mark.sqlite
def test_a_tool_call_past_a_limit_is_refused_briefly(portal, team):
    calls = [
        tool(portal, team.rest, "create_task", title="Fix", depends_on=MANY),
        tool(portal, team.rest, "create_task", title="Fix", depends_on=json.dumps(MANY)),
        tool(portal, team.rest, "create_task", **dict.fromkeys(map(str, range(70_000)), 0)),
        tool(portal, team.rest, "create_task", **{f"{number}{'x' * 900}": 0 for number in range(999)}),
        tool(portal, team.rest, "send_letter", to=LONG, body="Hello"),
        tool(portal, team.rest, "send_letter", to="lead", body="\ud800"),
        tool(portal, team.rest, "search", q=LONG),
        tool(portal, team.rest, "search", q="a\0"),
        tool(portal, team.rest, "get", ref=LONG),
        tool(portal, team.rest, LONG),
        rpc(portal, team.rest, method=LONG),
        rpc(portal, team.rest, method="none", id=LONG),
        rpc(portal, team.rest, method="tools/call", params={"name": MANY, "arguments": "none"}),
        rpc(portal, team.rest, method="initialize", params={"protocolVersion": LONG}),
        rpc(portal, team.rest, method=MANY),
    ]
    for number, response in enumerate(calls):
        answer = response.json()
        assert response.status_code < 500, number
        assert "error" in answer or answer["result"]["isError"], number
        # A tool's result is there twice, as text and as a structure.
        assert len(response.content) <= 3 * limits.REFUSAL_BYTES, number


@pytest.mark.sqlite
def test_a_file_that_swells_is_refused(portal):
    for name, (kind, content, status) in swelling_files().items():
        response = upload(portal, kind, name, content)
        assert response.status_code == status, (name, response.text[:500])
        assert len(response.content) < 1000
        assert status == 413 or "too many values" in response.text or name == "entities.xlsx"


@pytest.mark.sqlite
def test_a_head_that_is_too_large_is_refused(portal, team):
    heads = [
        head("GET /api/v1/me", "", f"X-Padding: {'x' * 64 * 2**20}"),
        head("GET /api/v1/me", team.lead, f"X-Padding: {'x' * limits.HEADER_BYTES}"),
        head(f"GET /api/v1/search?q={'x' * 2**20}", team.lead),
        head("GET /healthz", "", *["A: b"] * 200),
    ]
    for one in heads:
        status, body = answer_on(connection := sent(portal, one))
        assert (status, json.loads(body)["code"], is_closed(connection)) == (431, "too_large", True)
    with closing(sent(portal, head("GET /api/v1/me", team.lead, f"X-Padding: {'x' * 60_000}") * 2)) as connection:
        assert answer_on(connection)[0] == 200
    trailer = head("POST /api/v1/letters", team.lead, "Transfer-Encoding: chunked") + b"0\r\nA: "
    with closing(sent(portal, trailer)) as connection, pytest.raises(ConnectionError):
        connection.sendall(b"x" * 64 * 2**20)


@pytest.mark.sqlite
def test_a_client_that_stands_still_is_let_go_and_one_that_waits_is_not(portal, team):
    waiting = sent(portal, head(f"GET /api/v1/me/work?wait={limits.WAIT_SECONDS}", team.lead))
    silent = sent(portal, b"")
    idle, blank_lines, second_head = (sent(portal, head("GET /healthz", "")) for _ in range(3))
    assert [answer_on(one)[0] for one in (idle, blank_lines, second_head)] == [200] * 3
    blank_lines.sendall(b"\r\n")
    second_head.sendall(b"GET /healthz HT")
    late = [
        blank_lines,
        second_head,
        sent(portal, b"GET /healthz HTTP/1.1\r\nHost: loc"),
        *(
            sent(portal, head(f"POST {path}", team.lead, "Content-Length: 100") + b"{")
            for path in ("/api/v1/letters", "/mcp", "/admin/login/")
        ),
    ]
    for connection in late:
        status, body = answer_on(connection)
        assert (status, json.loads(body)["code"], is_closed(connection)) == (408, "request_timeout", True)
    assert is_closed(silent)
    assert is_closed(idle)

    letter = team.rest.post("/letters", json={"to": "lead", "body": "Hello"}).json()
    with closing(waiting):
        status, body = answer_on(waiting)
    assert status == 200
    assert json.loads(body)["letters"] in ([letter["ref"]], [])  # Empty only on a machine that took all of the wait.


def test_a_nul_or_a_lone_surrogate_in_a_url_or_a_header_is_refused(portal, team):
    places = ["/api/v1/briefing?role={}", "/api/v1/letters?{}=1", "/api/v1/projects/a{}", "/admin/?q={}", "/admin/{}/"]
    heads = [head(f"GET {place.format(bad)}", team.lead) for place in places for bad in ("%00", "%ed%A0%80")]
    marked = head("POST /api/v1/inbox/claim", team.lead, "Idempotency-Key: a§")
    for one in [*heads, *(marked.replace("§".encode(), bad) for bad in (b"\0", b"\xed\xa0\x80"))]:
        with closing(sent(portal, one)) as connection:
            assert answer_on(connection)[0] == 400, one


@contextmanager
def no_writing(portal):
    """As while another process is in a long transaction."""
    if url := portal.environment.get("PORTAL_DATABASE_URL"):
        with psycopg.connect(url) as database:
            tables = database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
            database.execute(f"LOCK {', '.join(name for [name] in tables)} IN EXCLUSIVE MODE")
            yield
    else:
        with closing(sqlite3.connect(portal.home / "portal.sqlite3", timeout=60)) as database:
            database.execute("BEGIN IMMEDIATE")
            yield


@pytest.fixture
def admin(portal):
    with httpx.Client(base_url=portal.url, trust_env=False, verify=False, timeout=PATIENCE_SECONDS) as client:

        def post(path, **fields):
            return client.post(path, data={"csrfmiddlewaretoken": client.cookies["csrftoken"], **fields})

        client.get("/admin/login/")
        assert post("/admin/login/", username="admin", password=portal.password).status_code == 302
        yield SimpleNamespace(
            get=client.get,
            post=post,
            cookie=f"Cookie: {client.build_request('GET', '/').headers['cookie']}",
            csrf=client.cookies["csrftoken"],
        )


def test_reads_answer_while_writers_fill_their_threads_and_wait_for_the_lock(portal, project, team, admin):
    """Had a read waited, the writers before it would have given up with a 503."""
    reader = portal.client(portal.token(f"{project}/writer"))  # Its first use is to be written down.
    admin.get("/admin/")
    asked = portal.client(team.lead).post("/confirmations", json={"subject": "May I?", "body": "Please."}).json()
    # A refused form leaves what was typed in the session, and the next page takes it out.
    admin.post(f"/admin/messaging/confirmation/{asked['id']}/decide/", feedback="Typed and not sent")
    letter = json.dumps({"to": f"{project}/lead", "body": "Hello"})
    sends = [
        head("POST /api/v1/letters", token, f"Content-Length: {len(letter)}") + letter.encode()
        for token in (team.writer, portal.person_token)
    ]
    form = f"csrfmiddlewaretoken={admin.csrf}&language=en"
    kind = "Content-Type: application/x-www-form-urlencoded"
    save = head("POST /admin/account/", "", admin.cookie, kind, f"Content-Length: {len(form)}") + form.encode()

    with no_writing(portal):
        writers = [sent(portal, one) for one in [*sends, save] * 6]
        assert "Typed and not sent" in admin.get("/admin/").text
        assert httpx.get(f"{portal.url}/healthz", trust_env=False, timeout=PATIENCE_SECONDS).status_code == 200
        assert [reader.get(path).status_code for path in ("/me", "/letters", "/briefing")] == [200] * 3
        assert not tool(portal, reader, "briefing").json()["result"]["isError"]

    assert [answer_on(one)[0] for one in writers] == [201, 201, 302] * 6
    for connection in writers:
        connection.close()
    eventually(
        lambda: all(one["last_used_at"] for one in portal.person.get(f"/tokens?project={project}").json()["results"])
    )
    eventually(lambda: "Typed and not sent" not in admin.get("/admin/").raise_for_status().text)
