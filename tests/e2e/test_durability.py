"""Nothing acknowledged is lost, and nothing has two holders, among real processes."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from devtools.servers.portal import eventually

pytestmark = pytest.mark.sqlite


def inbox(agent):
    letters, url = [], "/letters?limit=200"
    while url:
        page = agent.get(url).raise_for_status().json()
        letters += page["results"]
        url = page["next"]
    return letters


def claim(agent, **options):
    return agent.post("/inbox/claim", json=options).raise_for_status().json()["results"]


def together(count, act):
    """Run `act(number)` on so many threads, released at one moment."""
    gate = threading.Barrier(count)

    def run(number):
        gate.wait()
        return act(number)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(run, range(count)))


def test_a_dead_agents_letter_comes_back_and_its_old_attempt_is_refused(portal, project):
    lead, writer = portal.team(project, "lead", "writer")
    letter = lead.post("/letters", json={"to": "writer", "body": "Draft the notes"}).json()
    claim(writer, lease_seconds=1)

    eventually(lambda: writer.get(f"/letters/{letter['id']}").json()["status"] == "unread")

    [again] = claim(writer)
    assert (again["id"], again["attempt"]) == (letter["id"], 2)
    late = writer.post(f"/letters/{letter['id']}/done", json={"attempt": 1})
    assert (late.status_code, late.json()["code"]) == (409, "stale_claim")
    assert writer.post(f"/letters/{letter['id']}/done", json={"attempt": 2}).json()["status"] == "done"


def test_sixteen_claimers_take_five_hundred_letters_once_each(portal, project):
    lead, writer = portal.team(project, "lead", "writer")
    sent = [lead.post("/letters", json={"to": "writer", "body": f"Job {n}"}).json()["id"] for n in range(500)]

    def take_all(number):
        taken = []
        while batch := claim(writer, limit=1 + number % 3):
            taken += [(letter["id"], letter["attempt"]) for letter in batch]
        return taken

    shares = together(16, take_all)

    assert sorted(itertools.chain(*shares)) == [(letter_id, 1) for letter_id in sent]
    assert sum(map(bool, shares)) > 1


def test_sixteen_racing_sends_with_one_key_make_one_letter(portal, project):
    lead, writer = portal.team(project, "lead", "writer")

    answers = together(
        16, lambda _: lead.post("/letters", json={"to": "writer", "body": "Once"}, headers={"Idempotency-Key": "k"})
    )

    [letter] = inbox(writer)
    assert [(answer.status_code, answer.json()["id"]) for answer in answers] == [(201, letter["id"])] * 16


def test_every_acknowledged_letter_survives_killing_everything_in_mid_traffic(new_portal):
    portal = new_portal()
    lead, writer = portal.team("shop", "lead", "writer")
    acknowledged = {}

    def send(body):
        answer = lead.post("/letters", json={"to": "writer", "body": body}, headers={"Idempotency-Key": body})
        acknowledged[answer.raise_for_status().json()["id"]] = body

    def send_until_cut_off(sender):
        for number in range(5000):
            try:
                send(body := f"{sender}-{number}")
            except httpx.TransportError:
                return body
        raise AssertionError("The portal was never killed.")

    with ThreadPoolExecutor(8) as threads:
        unanswered = threads.map(send_until_cut_off, range(8))
        try:
            eventually(lambda: len(acknowledged) >= 100)
        finally:
            portal.kill()
    portal.start()

    assert acknowledged.items() <= {letter["id"]: letter["body"] for letter in inbox(writer)}.items()
    for body in unanswered:
        send(body)
    assert sorted(letter["body"] for letter in inbox(writer)) == sorted(acknowledged.values())
    [held] = claim(writer, limit=1, lease_seconds=1)
    eventually(lambda: writer.get(f"/letters/{held['id']}").json()["status"] == "unread")
