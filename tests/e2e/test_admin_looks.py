"""Every kind of page that links lead to, with the demo's data: accessible, narrow enough, and quiet in the console.

Set SCREENSHOTS to a folder to keep a picture of each.
"""

import os
import re
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe

from demo.scenes import play_all
from demo.stage import Stage
from portal.runtime.scratch import Portal

LOOKS = {
    "desktop-light": (1280, "light"),
    "phone-dark": (375, "dark"),
    "desktop-dark": (1280, "dark"),
    "phone-light": (375, "light"),
}
LINKS = "[...document.querySelectorAll('a[href^=\"/admin/\"]')].map(link => link.pathname)"
AXE = {"resultTypes": ["violations"]}


@pytest.fixture(scope="module")
def portal():
    with Portal() as own:
        stage = Stage(own)
        play_all(stage)
        long = "W" * 200
        stage["shop/manager"].send(
            to="human", subject=long, body=f"{long}\n\n```\n{long}\n```\n\n|{long}|b|\n|-|-|\n|c|d|"
        )
        yield own


@pytest.fixture
def conversation(portal):
    """The path of a thread with an agent's, a person's and the portal's letter, and a dead one."""
    lead, _ = portal.team("blog", "editor", "artist")
    first = lead.post("letters", json={"to": "artist", "subject": "A cover for May", "body": "Something **green**."})
    reply = {"in_reply_to": first.json()["id"], "to": "blog/editor", "body": "Use last year's photo instead."}
    portal.person.post("letters", json=reply).raise_for_status()
    portal.person.patch("projects/blog/roles/artist", json={"archived": True}).raise_for_status()
    return f"/admin/messaging/letter/{first.json()['id']}/"


def flaws(page):
    """Axe runs on the first two looks, which between them have both widths and both schemes."""
    found = []
    for number, (look, (width, scheme)) in enumerate(LOOKS.items()):
        folder = os.environ.get("SCREENSHOTS")
        if number > 1 and not folder:
            break
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_selector("html:not([x-cloak])")
        page.evaluate("scheme => { Alpine.$data(document.documentElement).switchTheme(scheme) }", scheme)
        page.wait_for_selector(f"html.{scheme}")
        if page.evaluate("document.fonts.ready.then(() => document.documentElement.scrollWidth)") > width:
            found.append(f"{page.url} {look}: scrolls sideways")
        for violation in Axe().run(page, options=AXE).response["violations"] if number < 2 else []:
            if violation["impact"] in ("serious", "critical"):
                found.append(f"{page.url} {look}: {violation['id']} {violation['nodes'][0]['html'][:200]}")
        if folder:
            name = re.sub(r"\W+", "-", page.url.partition("/admin/")[2]).strip("-") or "home"
            page.screenshot(path=Path(folder, f"{name}.{look}.png"), full_page=True)
    return found


def test_every_page_is_accessible_fits_a_phone_and_logs_no_error(portal, conversation, page):
    found = []
    page.on("console", lambda line: line.type == "error" and found.append(f"{page.url}: {line.text}"))
    page.on("pageerror", lambda error: found.append(f"{page.url}: {error}"))

    waiting, seen = [conversation, "/admin/"], set()
    while waiting:
        path = waiting.pop(0)
        kind = re.sub(r"\d+", "", path)
        if kind not in seen and "download" not in kind:
            seen.add(kind)
            page.goto(path)
            waiting += page.evaluate(LINKS)
            found += flaws(page)

    page.goto("/admin/portal/token/connect/?role=1")
    with page.expect_navigation():
        page.get_by_role("button", name="Issue a token").click()
    found += flaws(page)
    page.context.clear_cookies()
    page.goto("/admin/login/")
    found += flaws(page)

    assert len(seen) > 20
    assert found == []


def test_the_first_steps_and_an_error_page_are_accessible_and_a_phone_has_a_menu(portal, sign_in):
    create = "User.objects.create_user('newcomer', password='a long phrase', is_staff=True)"
    portal.manage("shell", "-c", create)
    page = sign_in(portal, "newcomer", "a long phrase")
    page.goto("/admin/?first-steps")
    found = flaws(page)

    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="Address book").click()
    page.wait_for_url("**/project/")
    page.goto("/admin/nowhere/")

    assert found + flaws(page) == []
