"""Notifications from the real worker, to a real receiver and mail server."""

import psutil
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from devtools.servers.portal import eventually
from tests.e2e.conftest import freeze

pytestmark = pytest.mark.sqlite


def add(portal, project, url, kind="webhook"):
    response = portal.person.post("/channels", json={"project": project, "kind": kind, "url": url})
    assert response.status_code == 201, response.text
    return response.json()


def ask(agent, subject="May I?"):
    assert agent.post("/confirmations", json={"subject": subject, "body": "Please."}).status_code == 201


def deliveries(portal, channel):
    return portal.person.get(f"/channels/{channel['id']}/deliveries").json()["results"][::-1]


def worker_of(portal):
    return next(child for child in psutil.Process(portal.process.pid).children() if "worker" in child.cmdline())


@pytest.fixture
def lead(portal, project):
    yield portal.team(project, "lead")[0]
    # The portal is shared, and a later test's server may get the same port.
    for channel in portal.person.get("/channels", params={"project": project}).json()["results"]:
        portal.person.delete(f"/channels/{channel['id']}")


def test_an_event_reaches_a_webhook_and_a_mailbox(portal, project, lead, receiver, mail_server):
    hook = add(portal, project, receiver.url)
    add(portal, project, mail_server.url, "apprise")

    ask(lead, "Выпускаем?")

    eventually(lambda: receiver.received and mail_server.messages)
    assert receiver.received[0].is_signed_with(hook["secret"])
    assert receiver.payloads[0]["url"].startswith(portal.url)
    assert mail_server.texts[0].split() == ["“Выпускаем?”", receiver.payloads[0]["url"]]


def test_a_receiver_that_was_down_gets_it_later(portal, project, lead, receiver):
    receiver.stop()
    channel = add(portal, project, f"{receiver.url}/s3cret")
    ask(lead)
    eventually(lambda: deliveries(portal, channel)[0]["error"])

    receiver.start()

    eventually(lambda: receiver.events == ["confirmation.asked"])
    assert channel["ref"] in portal.output
    assert "s3cret" not in portal.output


def test_receivers_that_hang_delay_no_request_no_channel_and_no_recovery(new_portal, receivers):
    # No attempt times out during the test, so anything that waited for one would fail it.
    portal = new_portal(PORTAL_NOTIFY_SECONDS="3600")
    lead, writer = portal.team("shop", "lead", "writer")
    stuck, healthy = receivers(), receivers()
    stuck.answer = stuck.hang
    for _ in range(6):  # More than the worker has threads.
        add(portal, "shop", stuck.url)
    add(portal, "shop", healthy.url)
    ask(lead, "0")
    eventually(lambda: len(stuck.received) == 6)

    for number in range(1, 30):
        ask(lead, str(number))
    lead.post("/letters", json={"to": "writer", "body": "Hello"})
    assert writer.post("/inbox/claim", json={"lease_seconds": 1}).json()["results"]

    assert writer.post("/inbox/claim", json={"wait": 50}).json()["results"][0]["attempt"] == 2
    eventually(lambda: len(healthy.received) == 30)
    assert [payload["title"] for payload in healthy.payloads] == [str(number) for number in range(30)]
    assert len(stuck.received) == 6


def test_a_killed_worker_loses_no_notification(new_portal, receiver):
    portal = new_portal(PORTAL_NOTIFY_SECONDS="3")
    [lead] = portal.team("shop", "lead")
    channel = add(portal, "shop", receiver.url)
    worker = worker_of(portal)

    def freeze_the_worker(handler):
        receiver.answer = 200
        freeze(portal, worker)

    receiver.answer = freeze_the_worker
    ask(lead, "While it was sending")
    eventually(lambda: worker.status() == psutil.STATUS_STOPPED)
    ask(lead, "Before it took it")
    assert [one["status"] for one in deliveries(portal, channel)] == ["sending", "pending"]
    worker.kill()

    eventually(lambda: [one["status"] for one in deliveries(portal, channel)] == ["delivered"] * 2)
    interrupted = [payload["id"] for payload in receiver.payloads if payload["title"] == "While it was sending"]
    assert (len(interrupted) > 1, len(set(interrupted))) == (True, 1)
    assert "Before it took it" in [payload["title"] for payload in receiver.payloads]


def test_a_notification_does_not_wait_for_the_next_sweep(new_portal, receiver):
    portal = new_portal(PORTAL_SWEEP_SECONDS="3600")
    [lead] = portal.team("shop", "lead")
    add(portal, "shop", receiver.url)
    # Beat sweeps once as it starts, which could account for one of them.
    for count in (1, 2, 3):
        ask(lead)
        eventually(lambda count=count: len(receiver.received) == count)


def test_a_person_adds_a_channel_and_sees_its_test_arrive(page, project, lead, mail_server):
    page.get_by_role("link", name="Notifications").click()
    page.get_by_role("link", name="Add a channel").click()
    page.get_by_label("Project", exact=True).select_option(project)
    page.get_by_label("URL").fill(mail_server.url)
    page.get_by_role("button", name="Add", exact=True).click()
    page.get_by_role("button", name="Send a test").click()

    expect(page.get_by_text("The test was delivered.")).to_be_visible()
    assert mail_server.messages[0]["Subject"] == f"admin sent a test from {project}"
    violations = Axe().run(page).response["violations"]
    assert [one["id"] for one in violations if one["impact"] in ("serious", "critical")] == []
