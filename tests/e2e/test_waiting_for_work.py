"""`GET /me/work` and `portal wait` on a real server, where requests really wait."""

import json
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from select import select
from urllib.parse import urlencode

import pytest

from devtools.servers.portal import eventually
from tests.e2e.clients import Shell

# Well short of the 50 s that a waiter asks for, so an answer at the deadline fails the test.
PATIENCE = 30


@pytest.fixture
def start_waiting(portal):
    """`start_waiting(token)` starts a wait for work, or with `claim` a claim, and returns its connection."""
    with ExitStack() as stack:

        def start(token, claim=None, **query):
            connection = stack.enter_context(closing(HTTPConnection("127.0.0.1", portal.port, timeout=PATIENCE)))
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            if claim:
                connection.request("POST", f"/api/v1/{claim}/claim", '{"wait": 50}', headers)
            else:
                connection.request("GET", f"/api/v1/me/work?{urlencode({'wait': 50, **query})}", headers=headers)
            assert is_waiting(connection)
            return connection

        yield start


@pytest.fixture
def lead(portal, team):
    return portal.client(team.lead)


@pytest.fixture
def pause(portal, project):
    def change(paused, **fields):
        portal.person.patch(f"/projects/{project}/roles/writer", json={"paused": paused, **fields}).raise_for_status()

    return change


def is_waiting(connection):
    return not select([connection.sock], [], [], 0.4)[0]


def answer(connection):
    return json.load(connection.getresponse())


def send(lead):
    return lead.post("/letters", json={"to": "writer", "body": "Hello"}).json()["ref"]


def test_each_kind_of_work_ends_every_wait(portal, lead, team, start_waiting):
    waiters = [start_waiting(team.writer), start_waiting(team.writer)]
    task = lead.post("/tasks", json={"title": "Draft", "review": "human"}).json()
    assert [answer(one)["tasks"] for one in waiters] == [[task["ref"]]] * 2

    team.rest.post("/tasks/claim", json={})
    team.rest.post(f"/tasks/{task['id']}/complete", json={"summary": "Done"}).raise_for_status()
    reviewer, reader = start_waiting(team.lead), start_waiting(team.writer)
    letter = send(lead)
    assert answer(reader)["letters"] == [letter]

    # No letter tells the commissioner of this edit.
    portal.person.patch(f"/tasks/{task['id']}", json={"review": "commissioner"}).raise_for_status()
    assert answer(reviewer)["reviews"] == [task["ref"]]


def test_waits_for_work_take_no_wake_up_from_a_claim(lead, team, start_waiting):
    start_waiting(team.writer), start_waiting(team.writer, known="i:1")
    letters, tasks = start_waiting(team.writer, "inbox"), start_waiting(team.writer, "tasks")

    letter, task = send(lead), lead.post("/tasks", json={"title": "Draft"}).json()["ref"]

    assert [answer(one)["results"][0]["ref"] for one in (letters, tasks)] == [letter, task]


def test_known_work_does_not_end_the_wait(lead, team, start_waiting):
    old = send(lead)
    waiter = start_waiting(team.writer, known=old)

    new = send(lead)

    assert answer(waiter)["letters"] == [old, new]


def test_a_pause_ends_a_wait_and_the_resume_ends_the_next(lead, team, start_waiting, pause):
    waiters = [start_waiting(team.writer), start_waiting(team.writer)]
    pause(True, pause_reason="Lunch")
    assert [answer(one)["pause_reason"] for one in waiters] == ["Lunch", "Lunch"]

    waiter, claim = start_waiting(team.writer), start_waiting(team.writer, "inbox")
    letter = send(lead)
    assert is_waiting(waiter)
    assert is_waiting(claim)
    pause(False)

    assert answer(waiter)["paused"] is False
    assert answer(claim)["results"][0]["ref"] == letter


def test_the_command_with_no_limit_waits_through_a_pause_until_there_is_work(portal, lead, team, pause):
    old = send(lead)
    pause(True, pause_reason="Lunch")
    process = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.writer).start("wait", "--known", old)
    try:
        assert b"Lunch" in process.stderr.readline()
        pause(False)
        new = send(lead)
        printed, complaints = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()

    assert (process.returncode, json.loads(printed)["letters"], complaints) == (0, [old, new], b"")


def test_the_command_with_a_limit_gives_what_there_is(portal, lead, team, pause):
    writer = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.writer)
    assert writer("wait", "0.2")["letters"] == []
    letter = send(lead)
    assert writer("wait", "600")["letters"] == [letter]
    pause(True, pause_reason="Lunch")
    assert writer("wait", "0.2")["paused"] is True
    assert "Lunch" in writer.in_terminal("claim")


def test_the_command_with_a_limit_ends_when_a_pause_begins(portal, project, team, pause):
    process = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.writer).start("wait", "600")
    try:
        eventually(lambda: portal.person.get(f"/projects/{project}/roles/writer").json()["last_seen_at"])
        pause(True)
        printed, _ = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()

    assert (process.returncode, json.loads(printed)["paused"]) == (0, True)
