"""A night's decisions from a phone, through the real worker and a stand-in for Telegram."""

import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from devtools.servers.portal import eventually
from tests.runs.permissions import question
from tests.telegram.stand_in import TOKEN, Phone, Refused, Telegram, buttons

PAGE = "/admin/messaging/telegrambot/"


@pytest.fixture
def telegram():
    server = Telegram()
    yield server
    server.stop()


@pytest.fixture
def portal(telegram, new_portal):
    """No sweep comes to help."""
    return new_portal(PORTAL_TELEGRAM_URL=telegram.url, PORTAL_SWEEP_SECONDS="3600", PORTAL_LOG_LEVEL="info")


def submit(browser, path, **fields):
    browser.get(path)
    return browser.post(path, data={"csrfmiddlewaretoken": browser.cookies["csrftoken"], **fields}).text


def test_a_person_pairs_and_decides_and_each_waiting_agent_goes_on(portal, telegram):
    phone, (lead, writer) = Phone(telegram, 4242), portal.team("shop", "lead", "writer")
    with httpx.Client(base_url=portal.url, follow_redirects=True, timeout=60) as browser:
        submit(browser, "/admin/login/", username="admin", password=portal.password)
        page = submit(browser, f"{PAGE}token/", token=TOKEN)
        phone.write("/start " + re.search(r"\?start=(\w+)", page)[1])
        eventually(lambda: phone.inbox)
        assert "The bot works." in browser.get(PAGE).text

    def arrival(words):
        return eventually(lambda: [one for one in phone.inbox if words in one["text"]])[0]

    def ask(subject, **more):
        return lead.post("confirmations", json={"subject": subject, "body": "Please.", **more}).json()

    def outcome(asked):
        return lead.get(f"confirmations/{asked['id']}", params={"wait": 50}).json()

    portal.person.post("letters", json={"to": "shop/writer", "body": "Push it."}).raise_for_status()
    run = writer.post("runs/start", json={"runner": "one", "program": "script"}).json()["run"]["id"]
    with ThreadPoolExecutor() as threads:
        allowed = threads.submit(writer.post, f"runs/{run}/permissions", json=question(wait=50))
        phone.press(arrival("git push origin main"), "Allow once")
        assert allowed.result().json()["status"] == "allowed"

        telegram.mishaps["sendMessage"] = [Refused(429, "Too Many Requests: retry after 1", retry_after=1)]
        rejected = threads.submit(outcome, ask("Refund everyone?"))
        phone.reply(arrival("Refund everyone?"), "Only the first ten.")
        assert (rejected.result()["status"], rejected.result()["feedback"]) == ("rejected", "Only the first ten.")

    colour = ask("Which colour?", needs="answer")
    message = arrival("Which colour?")
    eventually(lambda: len(phone.inbox) == 5)  # With the answers to the code and to the reply.
    portal.kill()
    phone.reply(message, "Green.")
    portal.start()
    assert (outcome(colour)["status"], outcome(colour)["feedback"]) == ("answered", "Green.")

    eventually(lambda: not any(map(buttons, phone.inbox)))
    assert [len(phone.about(f"c:{number}")) for number in (1, 2, 3)] == [1, 1, 1]
    events = portal.person.get("events").json()["results"]
    through = sorted(one["verb"] for one in events if one["detail"].get("through") == "Telegram")
    assert through == ["answered", "approved", "paired", "rejected", "sent", "sent", "sent"]
    assert TOKEN.partition(":")[2] not in portal.output
