"""Waits and request bodies, over real sockets."""

import json
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import psutil
import pytest

# Well short of the 50 s that a waiter asks for, so an answer at the deadline fails the test.
PATIENCE = 30


def connect(portal):
    return HTTPConnection("127.0.0.1", portal.port, timeout=PATIENCE)


def headers(token):
    return {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}


def answer(connection):
    response = connection.getresponse()
    return response.status, json.load(response)


@pytest.fixture
def start_waiting():
    """`start_waiting(portal, token)` starts a claim that waits, and returns its connection."""
    with ExitStack() as stack:

        def start_waiting(portal, token):
            connection = stack.enter_context(closing(connect(portal)))
            connection.request("GET", "/api/v1/me", headers=headers(token))
            answer(connection)  # The server has accepted this connection, so it reads the claim before what follows.
            connection.request("POST", "/api/v1/inbox/claim", json.dumps({"wait": 50}), headers(token))
            portal.person.get("/me").raise_for_status()
            return connection

        yield start_waiting


def test_a_send_wakes_a_waiter(portal, project, start_waiting):
    lead, _ = portal.team(project, "lead", "writer")
    waiter = start_waiting(portal, portal.token(f"{project}/writer"))

    lead.post("/letters", json={"to": "writer", "body": "Wake up"})

    assert [letter["body"] for letter in answer(waiter)[1]["results"]] == ["Wake up"]


def test_recovery_in_the_worker_wakes_a_waiter_in_the_web_server(portal, project, start_waiting):
    lead, writer = portal.team(project, "lead", "writer")
    token = portal.token(f"{project}/writer")
    lead.post("/letters", json={"to": "writer", "body": "Dropped"})
    writer.post("/inbox/claim", json={"lease_seconds": 2})

    [letter] = answer(start_waiting(portal, token))[1]["results"]

    assert (letter["body"], letter["attempt"]) == ("Dropped", 2)


def test_a_waiter_that_has_hung_up_takes_nothing(portal, project, start_waiting):
    lead, _ = portal.team(project, "lead", "writer")
    token = portal.token(f"{project}/writer")
    gone, staying = start_waiting(portal, token), start_waiting(portal, token)
    gone.sock.shutdown(socket.SHUT_WR)
    assert gone.sock.recv(1) == b""

    lead.post("/letters", json={"to": "writer", "body": "For the living"})

    [letter] = answer(staying)[1]["results"]
    assert letter["attempt"] == 1


def test_revoking_a_token_ends_its_wait(portal, project, start_waiting):
    portal.project(project)
    issued = portal.person.post("/tokens", json={"role": f"{project}/lead"}).json()
    waiter = start_waiting(portal, issued["token"])

    portal.person.delete(f"/tokens/{issued['id']}").raise_for_status()

    status, refusal = answer(waiter)
    assert (status, refusal["code"]) == (401, "unauthenticated")


def test_waiters_hold_no_thread_and_are_answered_at_shutdown(new_portal, start_waiting):
    portal = new_portal()
    portal.project("shop")
    token = portal.token("shop/lead")
    waiters = [start_waiting(portal, token) for _ in range(50)]
    assert max(child.num_threads() for child in psutil.Process(portal.process.pid).children()) < 25

    assert portal.stop() == 0

    assert [answer(waiter) for waiter in waiters] == [(200, {"results": []})] * 50


def test_a_chunked_body_is_read_whole(portal, project):
    lead, _ = portal.team(project, "lead", "writer")
    body = json.dumps({"to": "writer", "body": "По частям"}, ensure_ascii=False).encode()

    sent = lead.post("/letters", content=(bytes([byte]) for byte in body), headers={"Content-Type": "application/json"})

    assert sent.request.headers["Transfer-Encoding"] == "chunked"
    assert (sent.status_code, sent.json()["body"]) == (201, "По частям")


@pytest.mark.parametrize(
    ("framing", "start"),
    [
        ({"Content-Length": str(10**9)}, b"{"),
        ({"Transfer-Encoding": "chunked"}, b"100001\r\n" + b" " * 0x100001 + b"\r\n"),
    ],
    ids=["declared", "chunked"],
)
def test_a_body_over_the_limit_is_refused_before_it_ends(portal, framing, start):
    with closing(connect(portal)) as connection:
        connection.putrequest("POST", "/api/v1/letters")
        for name, value in (headers(portal.person_token) | framing).items():
            connection.putheader(name, value)
        connection.endheaders(start)

        status, refusal = answer(connection)

    assert (status, refusal["code"]) == (413, "too_large")
    assert "1 MiB" in refusal["detail"]
