"""What the first release stored opens whole. Its portal is filled once for each database, and each test reads on."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from devtools.servers.portal import Portal
from devtools.servers.stores import large_setup
from tests.upgrade.answers import changes, read, read_everything
from tests.upgrade.furnishing import CONTENT, Furnished, answer, post, send

pytestmark = pytest.mark.slow

# No sweep falls between two readings.
STEADY = {"PORTAL_SWEEP_SECONDS": "86400"}
WAYS = [
    pytest.param(("sqlite", None), id="data folder", marks=pytest.mark.sqlite),
    pytest.param(("sqlite", "sqlite"), id="backup", marks=pytest.mark.sqlite),
    pytest.param(("postgresql", None), id="database", marks=pytest.mark.postgresql),
    pytest.param(("sqlite", "postgresql"), id="backup moved to PostgreSQL", marks=pytest.mark.postgresql),
    pytest.param(("postgresql", "sqlite"), id="backup moved to SQLite", marks=pytest.mark.postgresql),
]


def stores(database):
    return large_setup(os.environ["TEST_POSTGRES_URL"]) if database == "postgresql" else nullcontext({})


def succeed(finished):
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@contextmanager
def browsing(portal, cookies=None):
    with httpx.Client(base_url=portal.url, cookies=cookies, timeout=60, trust_env=False) as visitor:
        yield visitor


def sign_in(portal, password):
    with browsing(portal) as visitor:
        visitor.get("/admin/login/")
        form = {"username": "admin", "password": password, "csrfmiddlewaretoken": visitor.cookies["csrftoken"]}
        assert visitor.post("/admin/login/", data=form).status_code == 302
        return dict(visitor.cookies)


@pytest.fixture(scope="module")
def released(released_code):
    """`released(database)` is what the first release left there, and what it had answered."""
    with ExitStack() as stack:

        @cache
        def fill(database):
            variables = stack.enter_context(stores(database))
            portal = stack.enter_context(Portal(cwd=released_code, **variables, **STEADY))
            webhook = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            made = Furnished(portal, f"http://127.0.0.1:{webhook.getsockname()[1]}/hook")
            cookies = sign_in(portal, portal.password)
            answers = read_everything({caller: portal.client(token) for caller, token in made.tokens.items()})
            succeed(portal.run("backup", str(backup := portal.folder / "backup.zip")))
            succeed(portal.run("mailbox", "shim", str(shim := portal.folder / "mailbox_cli.py")))
            assert str(released_code) in shim.read_text(), "Today's code ran in place of the released code."
            portal.stop()
            return SimpleNamespace(
                portal=portal,
                variables=variables,
                made=made,
                cookies=cookies,
                answers=answers,
                backup=backup,
                shim=shim,
            )

        yield fill


@pytest.fixture(scope="module", params=WAYS)
def upgraded(request, released):
    """Today's portal on that data, with its answers from before any test has changed it."""
    made_on, restored_on = request.param
    old = released(made_on)
    with ExitStack() as stack:
        if restored_on:
            variables = stack.enter_context(stores(restored_on))
        else:
            variables = {**old.variables, "PORTAL_HOME": str(old.portal.home)}
        portal = Portal(**variables, **STEADY)
        portal.port = old.portal.port  # Links in the answers name it.
        stack.callback(portal.close)
        if restored_on:
            succeed(portal.run("restore", str(old.backup)))
        portal.start()
        clients = {caller: portal.client(token) for caller, token in old.made.tokens.items()}
        answers = {(caller, path): read(clients[caller], path) for caller, path in old.answers}
        yield SimpleNamespace(
            old=old, made=old.made, portal=portal, clients=clients, answers=answers, restored=bool(restored_on)
        )


def less_new_sections(answer):
    """A briefing has gained some sections. All the rest of it must be as it was."""
    if not (isinstance(answer, dict) and "sections" in answer):
        return answer
    new = [one for one in answer["sections"] if one["name"] in ("to_review", "commissioned", "reservations")]
    text = re.sub("|".join(rf"\n## {one['title']}\n(?:- .*\n)+" for one in new), "", answer["text"])
    return answer | {"sections": [one for one in answer["sections"] if one not in new], "text": text}


def with_notices_last(answers):
    """A search now puts the portal's own letters after all else. The rest of its order must be as it was."""
    letters = [
        row for (_caller, path), page in answers.items() if path == "/letters?box=all" for row in page["results"]
    ]
    notices = {letter["ref"] for letter in letters if letter["authority"] == "system"}
    return answers | {
        key: page | {"results": sorted(page["results"], key=lambda hit: hit["ref"] in notices)}
        for key, page in answers.items()
        if key[1].startswith("/search")
    }


def test_every_answer_is_still_given(upgraded):
    before = with_notices_last(upgraded.old.answers)
    for path in ("/letters?box=all", "/confirmations", "/tasks", "/memory", "/memory/candidates", "/search?q=отчёт"):
        assert len(before["person", path]["results"]) > 2, path

    after = {key: less_new_sections(answer) for key, answer in upgraded.answers.items()}
    assert [line for key in before for line in changes(before[key], after[key], " ".join(key))] == []


def test_a_file_downloads_for_those_who_may_have_it(upgraded):
    path = f"/files/{upgraded.made.file['id']}"
    assert upgraded.clients["shop/writer"].get(path).content == CONTENT
    assert upgraded.clients["blog/editor"].get(path).status_code == 404


def test_search_finds_each_kind(upgraded):
    for word, text in [("ZEPPELIN", "zeppelin left"), ("gondola", "Paint the"), ("doubloons", "Prices are")]:
        assert text in upgraded.clients["person"].get("/search", params={"q": word}).text


def test_an_old_conflict_needs_a_person_and_what_was_taken_away_stays_away(upgraded):
    [pair] = upgraded.clients["person"].get("/memory/conflicts").json()["results"]
    assert (pair["older"]["text"], pair["newer"]["text"]) == ("Refund without asking", "Ask before any refund")
    for text in ("We ship on Friday", "The office is upstairs", "Use tabs in tables"):
        verdict = post(upgraded.clients["shop/writer"], "/memory/route", type="key_event", text=text)
        assert verdict["routed_to"] == "learning_candidates"


def test_old_letters_and_memory_are_found_by_the_new_search(upgraded):
    writer = upgraded.clients["shop/writer"]
    assert (
        read(writer, "/letters?box=all&q=«отчет»")["results"]
        == read(writer, "/letters?box=all&q=отчёт")["results"]
        != []
    )
    assert "doubloons" in read(writer, "/memory/recall?q=What is the price paid in?")["results"][0]["text"]


def test_a_channels_secrets_are_readable_by_the_portal_and_in_none_of_its_databases_files(upgraded):
    code = "print(*Channel.objects.values_list('url', 'secret').get())"
    url, secret = upgraded.portal.manage("shell", "-c", code).split()[-2:]
    assert (url.endswith("/hook"), secret) == (True, upgraded.made.channel["secret"])

    stored = b"".join(file.read_bytes() for file in Path(upgraded.portal.environment["PORTAL_HOME"]).glob("portal.sq*"))
    assert [text for text in (url, secret) if text.encode() in stored] == []


def test_a_revoked_token_stays_revoked(upgraded):
    assert upgraded.portal.client(upgraded.made.revoked["token"]).get("/me").status_code == 401


def test_a_person_signs_in_as_before_and_opens_the_old_pages(upgraded):
    cookies = sign_in(upgraded.portal, upgraded.old.portal.password)
    # A backup holds no sessions.
    with browsing(upgraded.portal, cookies if upgraded.restored else upgraded.old.cookies) as visitor:
        home = visitor.get("/admin/")
        assert "May I?" in home.text
        links = set(re.findall(r'<a [^>]*href="(/admin/[^"#?]*)"', home.text))
        links |= {f"/admin/tasks/task/{task['id']}/" for task in upgraded.answers["person", "/tasks"]["results"]}
        assert [link for link in links if visitor.get(link, follow_redirects=True).status_code != 200] == []


def test_work_goes_on_where_it_stood(upgraded):
    made, writer, person = upgraded.made, upgraded.clients["shop/writer"], upgraded.clients["person"]
    letter = made.claimed_letter

    assert post(writer, f"/letters/{letter['id']}/done", attempt=letter["attempt"])["status"] == "done"
    assert writer.post(f"/tasks/{made.waiting_task}/claim").status_code == 409
    post(writer, f"/tasks/{made.claimed_task}/complete", summary="Painted", attempt=1)
    assert post(writer, f"/tasks/{made.waiting_task}/claim")["holder"] == "shop/writer"
    closed = upgraded.answers["person", f"/tasks/{made.closed_task}"]["status"]
    assert post(person, f"/tasks/{made.submitted_task}/accept")["status"] == closed
    assert post(person, f"/confirmations/{made.pending}/decide", decision="approve")["status"] == "approved"
    assert post(person, f"/letters/{made.held_letter['id']}/release")["status"] == "unread"
    assert send(writer, to="lead")["id"] > max(
        one["id"] for one in upgraded.answers["person", "/letters?box=all"]["results"]
    )


def test_a_retry_from_before_the_upgrade_makes_nothing_new(upgraded):
    made = upgraded.made
    assert answer(upgraded.clients["shop/lead"].post("/letters", **made.retry))["id"] == made.sent_once["id"]


def test_the_script_that_the_mailbox_shim_wrote_still_runs(upgraded, released_code, tmp_path):
    """The script names the folder that the portal is installed in, where an upgrade puts today's code."""
    script = tmp_path / "mailbox_cli.py"
    script.write_text(upgraded.old.shim.read_text().replace(str(released_code), str(upgraded.portal.cwd)))
    variables = {**os.environ, "PORTAL_URL": upgraded.portal.url, "PORTAL_TOKEN": upgraded.made.tokens["blog/editor"]}

    command = [sys.executable, script, "read", "--role", "editor"]
    printed = succeed(subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True))

    assert "The zeppelin left" in [message["content"] for message in json.loads(printed)["data"]["messages"]]
