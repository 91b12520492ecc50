"""A command that waits goes on waiting while the portal is away."""

import json
import socketserver
import threading
import time
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler
from select import select

import psutil
import pytest

from devtools.servers.portal import PATIENCE_SECONDS, eventually
from portal.client.http import PAUSES
from tests.e2e.clients import Shell, dead_port

pytestmark = pytest.mark.sqlite


@contextmanager
def losing_the_first_answer(portal, token, *, busy):
    """A proxy that passes the first POST on and hangs up, then answers 502 while `busy(tries)` is true."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            seen.append(body)
            if len(seen) > 1 and busy(len(seen)):
                self.wfile.write(b"HTTP/1.0 502 Bad Gateway\r\n\r\n<html>")
                return
            answer = portal.client(token).post(portal.url + self.path, content=body, headers=dict(self.headers))
            if len(seen) > 1:
                replay = b"Idempotent-Replay: true\r\n" if "Idempotent-Replay" in answer.headers else b""
                self.wfile.write(b"HTTP/1.0 %d OK\r\n%s\r\n%s" % (answer.status_code, replay, answer.content))

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02]).start()
        try:
            yield Shell(PORTAL_URL=f"http://127.0.0.1:{proxy.server_address[1]}", PORTAL_TOKEN=token)
        finally:
            proxy.shutdown()


def complaint(process):
    assert select([process.stderr], [], [], PATIENCE_SECONDS)[0]
    return process.stderr.readline().decode()


@pytest.mark.parametrize("outage", ["stopped", "web terminated"])
def test_every_wait_outlives_an_outage(new_portal, outage):
    portal = new_portal()
    lead, *_ = portal.team("shop", "lead", "idle", "reader", "patient", "worker")
    earlier = lead.post("/confirmations", json={"subject": "Ship?", "body": "Ship?"}).json()["ref"]
    with ExitStack() as stack:

        def start(role, *arguments):
            shell = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=portal.token(f"shop/{role}"))
            process = stack.enter_context(shell.start(*arguments, bufsize=0))
            stack.callback(process.kill)
            return process

        endless = [
            start("idle", "wait"),
            start("reader", "claim", "--wait"),
            start("worker", "task", "claim", "--wait"),
            start("lead", "check", earlier, "--wait"),
            start("lead", "ask", "Again?", "--wait"),
        ]
        limited = start("patient", "claim", "--wait", "600")
        asked = complaint(endless[-1]).split()[1].rstrip(".")
        eventually(lambda: all(role["last_seen_at"] for role in lead.get("/projects/shop").json()["roles"]))
        if outage == "stopped":
            portal.stop()
            assert all("Still waiting" in complaint(one) for one in endless)
            time.sleep(sum(PAUSES) + 1)  # Longer than a command that does not wait would try.
            portal.start()
        else:
            web = next(child for child in psutil.Process(portal.process.pid).children() if "web" in child.cmdline())
            web.terminate()
            eventually(lambda: not web.is_running())

        for role in ("idle", "reader", "patient"):
            sender = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=lead.headers["Authorization"].split()[1])
            sender("send", role, "Back")
        sender("task", "create", "Back", "--to", "worker")
        for ref in (earlier, asked):
            portal.person.post(f"/confirmations/{ref}/decide", json={"decision": "approve"}).raise_for_status()
        ends = [one.communicate(timeout=PATIENCE_SECONDS) for one in (*endless, limited)]

        assert [one.returncode for one in (*endless, limited)] == [0] * 6, ends
    work, letters, tasks, checked, decided, patient = (json.loads(printed) for printed, _ in ends)
    assert len(work["letters"]) == 1
    assert [letters["results"][0]["body"], tasks["results"][0]["title"], patient["results"][0]["body"]] == ["Back"] * 3
    assert [checked["status"], decided["status"]] == ["approved"] * 2
    assert all(len(more.splitlines()) <= (outage != "stopped") for _, more in ends)


@pytest.mark.parametrize("arguments", [["wait"], ["claim", "--wait"], ["ask", "Ship?", "--wait"]])
def test_a_wait_with_a_limit_ends_with_one_line_if_the_portal_stays_away(arguments):
    with dead_port() as url:
        result = Shell(PORTAL_URL=url, PORTAL_TOKEN="portal_role_x").run(*arguments, "0.3")

    [line] = result.stderr.splitlines()
    assert result.exit_code == 1
    assert "does not answer" in line


def test_a_refusal_is_not_waited_out(portal):
    assert Shell(PORTAL_URL=portal.url, PORTAL_TOKEN="portal_role_x")("wait", status=1)["code"] == "unauthenticated"


@pytest.mark.parametrize("claim", [["claim"], ["task", "claim"]])
def test_a_claim_whose_answer_was_lost_is_given_it_after_the_outage(portal, team, claim):
    lead = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.lead)
    made = lead("send", "writer", "Hello") if claim == ["claim"] else lead("task", "create", "Draft")

    with losing_the_first_answer(portal, team.writer, busy=lambda tries: tries < 4) as writer:
        [claimed] = writer(*claim, "--wait", "40")["results"]

    assert (claimed["ref"], claimed["attempt"]) == (made["ref"], 1)


def test_a_lost_claim_whose_lease_ran_out_is_made_afresh(portal, team):
    letter = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.lead)("send", "writer", "Hello")

    def still_held(tries):
        return team.rest.get(f"/letters/{letter['id']}").json()["status"] == "in_progress"

    with losing_the_first_answer(portal, team.writer, busy=still_held) as writer:
        [claimed] = writer("claim", "--lease", "1", "--wait")["results"]

    assert (claimed["ref"], claimed["attempt"]) == (letter["ref"], 2)
