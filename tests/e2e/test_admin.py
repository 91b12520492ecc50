"""The admin in a real browser."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from portal.runtime.scratch import Portal, eventually
from tests.e2e.conftest import program

PHONE = {"width": 375, "height": 740}
DESKTOP = {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def portal():
    """A queue of its own: other modules leave items in the shared one."""
    with Portal() as own:
        yield own


def post(agent, path, /, **body):
    return agent.post(path, json=body).raise_for_status().json()


def ask(agent, subject, **more):
    return post(agent, "confirmations", subject=subject, body="Please decide.", **more)


def state(agent, path, thing):
    return agent.get(f"{path}/{thing['id']}").json()


def press(page, card, name):
    with page.expect_navigation():
        page.locator(card).get_by_role("button", name=name).click()


def test_agents_work_together_and_a_person_rejects_with_feedback(portal, project, sign_in):
    lead, worker = portal.team(project, "lead", "worker")
    with ThreadPoolExecutor() as pool:
        woken = pool.submit(post, worker, "inbox/claim", wait=50)
        sent = post(lead, "letters", to="worker", body="Draft the release notes")
        [letter] = woken.result()["results"]
        post(worker, "letters", in_reply_to=letter["id"], body="Here they are", settle=True)
        assert [one["body"] for one in post(lead, "inbox/claim")["results"]] == ["Here they are"]
        assert state(lead, "letters", sent)["status"] == "done"

        asked = ask(lead, "Publish the notes?")
        page = sign_in(portal)
        waiting = pool.submit(lead.get, f"confirmations/{asked['id']}?wait=50")
        page.get_by_role("link", name="Publish the notes?").click()
        page.get_by_role("textbox", name="Feedback").fill("Not yet.\nСначала проверь цены.")
        press(page, "main", "Reject")

        answer = waiting.result().json()
    assert (answer["status"], answer["feedback"]) == ("rejected", "Not yet.\nСначала проверь цены.")


def test_the_lines_from_connect_an_agent_work_in_a_shell_whatever_the_address(portal, page, tmp_path):
    program("curl", install="apt-get install curl")
    address = '-it\'s "$(touch x)" `touch y` \\ !! <магазин>.js'
    page.goto("/admin/portal/token/connect/new/")
    page.get_by_label("Project").fill(address)
    page.get_by_label("Role", exact=True).fill("o'lead")
    press(page, "main", "Issue a token")
    lines = page.locator(".client", has_text="curl").locator("pre").all_text_contents()

    def paste(line):
        environment = os.environ | {"no_proxy": "127.0.0.1"}
        return json.loads(subprocess.check_output(["sh", "-c", line], cwd=tmp_path, env=environment))

    assert paste(lines[0])["address"] == f"{address}/o'lead"
    asked = paste(lines[1])
    page.reload()
    assert "portal_role_" not in page.content()
    page.goto("/admin/")
    press(page, f"#confirmation-{asked['id']}", "Approve")
    assert [letter["type"] for letter in paste(lines[2])["results"]] == ["decision"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_each_kind_of_item_is_cleared_in_two_clicks(portal, project, sign_in, viewport):
    lead, worker = portal.team(project, "lead", "worker")
    doomed = post(lead, "letters", to="worker", body="This crashes its reader")
    eventually(
        lambda: post(worker, "inbox/claim", lease_seconds=1) and state(lead, "letters", doomed)["status"] == "dead"
    )
    choice = ask(lead, "Which day?", options=["Monday", "Friday"])
    news, question = (post(lead, "letters", to="human", body=body) for body in ("All is well", "Any wishes?"))
    page = sign_in(portal, viewport=viewport)

    page.get_by_label("Friday").click()
    press(page, f"#confirmation-{choice['id']}", "Approve")
    press(page, f"#dead-letter-{doomed['id']}", "Requeue")
    press(page, f"#letter-{news['id']}", "Mark done")
    page.locator(f"#letter-{question['id']} textarea").fill("None")
    press(page, f"#letter-{question['id']}", "Send reply")

    assert state(lead, "confirmations", choice)["option"] == "Friday"
    assert [state(lead, "letters", one)["status"] for one in (doomed, news, question)] == ["unread", "done", "done"]


def test_the_queue_stays_fresh_and_loses_nothing_typed(portal, project, page):
    [lead] = portal.team(project, "lead")
    first = ask(lead, "First")
    typing = page.locator(f"#confirmation-{first['id']} textarea")
    typing.fill("Half a thou")

    second = ask(lead, "Second")
    expect(page.locator(f"#confirmation-{second['id']}")).to_be_visible()
    expect(typing).to_be_focused()
    expect(page).to_have_title(f"({page.locator('#cards article').count()}) Needs you · Agent Portal")

    press(page, f"#confirmation-{second['id']}", "Approve")
    expect(typing).to_have_value("Half a thou")

    post(lead, f"confirmations/{first['id']}/withdraw")
    expect(page.locator(f"#confirmation-{first['id']}").get_by_role("button", name="Approve")).to_be_disabled()
    expect(typing).to_have_value("Half a thou")


def test_the_keyboard_alone_decides_and_one_stray_key_does_not(portal, project, page):
    [lead] = portal.team(project, "lead")
    asked = ask(lead, "Deploy?")
    page.reload()
    expect(page.locator(f"#confirmation-{asked['id']}")).to_be_visible()

    page.keyboard.type("j" * 30 + "afnot today")
    page.keyboard.press("Escape")
    page.keyboard.press("r")
    assert state(lead, "confirmations", asked)["status"] == "pending"
    with page.expect_navigation():
        page.keyboard.press("Enter")

    answer = state(lead, "confirmations", asked)
    assert (answer["status"], answer["feedback"]) == ("rejected", "not today")


def test_bulk_approval_names_what_it_approves_and_spares_a_later_request(portal, project, page):
    [lead] = portal.team(project, "lead")
    shown = [ask(lead, "One"), ask(lead, "Two")]
    page.reload()
    page.get_by_role("link", name="Approve several").click()
    page.get_by_role("button", name="Tick all").click()
    later = ask(lead, "Three")

    expect(page.locator("output")).to_contain_text(f"{shown[0]['ref']}, {shown[1]['ref']}")
    press(page, "main", "Approve these")

    assert [state(lead, "confirmations", one)["status"] for one in [*shown, later]] == [
        "approved",
        "approved",
        "pending",
    ]


def test_times_are_in_the_viewer_s_zone(portal, project, sign_in):
    [lead] = portal.team(project, "lead")
    page = sign_in(portal, timezone_id="Asia/Kathmandu")
    page.goto(f"/admin/messaging/confirmation/{ask(lead, 'When?')['id']}/")
    expect(page.locator("time").first).to_have_attribute("title", re.compile(r"GMT\+5:45"))
