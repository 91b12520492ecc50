"""Every page of the admin, with the demo's data: accessible, narrow enough, and quiet in the console.

Set SCREENSHOTS to a folder to keep a picture of each.
"""

import os
import re
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.urls import resolve

from devtools.demo.scenes import play_all
from devtools.demo.stage import Stage
from devtools.servers.portal import Portal
from tests.admin.desk import url
from tests.admin.every_page import patterns
from tests.admin.furnishing import HOSTILE
from tests.e2e.migrated import with_tables

pytestmark = pytest.mark.sqlite

LOOKS = {
    "desktop-light": (1280, "light"),
    "phone-dark": (375, "dark"),
    "desktop-dark": (1280, "dark"),
    "phone-light": (375, "light"),
}
LINKS = "[...document.querySelectorAll('a[href^=\"/admin/\"]:not([download])')].map(link => link.pathname)"
# Where no link leads, or only a form does.
UNLINKED = ["/admin/search/?q=refund", "/admin/password_change/done/"]
VIOLATIONS = "axe.run({resultTypes: ['violations']}).then(results => results.violations)"


@pytest.fixture(scope="module")
def portal():
    with with_tables(Portal(PORTAL_SWEEP_SECONDS="30")) as own:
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


@pytest.fixture
def hostile(portal, receiver):
    """A channel, and text that would run or load from `receiver` on the pages for letters, the board and memory."""
    portal.person.post("channels", json={"project": "shop", "kind": "webhook", "url": receiver.url}).raise_for_status()
    agent, text = portal.client(portal.token("shop/manager")), HOSTILE.replace("https://evil.example", receiver.url)
    for path, fields in {
        "letters": {"to": "human", "subject": text, "body": text},
        "confirmations": {"subject": text, "body": text},
        "tasks": {"title": text, "description": text, "escalation": True},
        "memory": {"type": "project_fact", "text": text},
    }.items():
        agent.post(path, json=fields).raise_for_status()
    portal.person.post("permissions", json={"project": "shop", "command": text}).raise_for_status()
    agent.put("skills/review", json={"types": {"finding": "tool_gotcha"}, "adapter": text}).raise_for_status()


@pytest.fixture
def run(portal, hostile):
    """A run with a transcript, which waits for a permission."""
    runner = portal.client(portal.token("shop/manager"))
    portal.person.post("letters", json={"to": "shop/manager", "body": "Push it."}).raise_for_status()
    path = f"runs/{runner.post('runs/start', json={'runner': 'one', 'program': 'script'}).json()['run']['id']}"
    for route, fields in {
        "transcript": {"entries": [{"number": 1, "kind": "output", "text": "Pushing."}]},
        "permissions": {"call": "1", "kind": "command", "command": "git push", "folder": "/srv/shop"},
        "end": {"outcome": "clean"},
    }.items():
        runner.post(f"{path}/{route}", json=fields).raise_for_status()


@pytest.fixture
def examples(portal, conversation):
    """Pages that have more links than the first of their kind that a link leads to."""
    rule = {"project": "shop", "type": "workflow_rule", "text": "Ask before any refund"}
    rule = portal.person.post("memory", json=rule).raise_for_status().json()
    shop = portal.person.get("projects/shop").json()
    return [conversation, url("governance_memory_change", rule["id"]), url("portal_project_change", shop["id"])]


def pages_missed(page, seen):
    """The URLs that were not opened, less buttons, downloads and the parts of pages that refresh."""
    missed = []
    for pattern in patterns():
        if pattern.name not in {*seen, "queue", "runs_run_follow"}:
            answer = page.request.get(url(pattern.name, *[1] * len(pattern.pattern.converters)))
            if answer.status != 405 and "content-disposition" not in answer.headers:
                missed.append(pattern.name)
    return missed


def flaws(page):
    """Axe runs on the first two looks, which between them have both widths and both schemes."""
    found = []
    page.evaluate(Axe().axe_script)
    page.evaluate("for (const folded of document.querySelectorAll('details')) folded.open = true")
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
        for violation in page.evaluate(VIOLATIONS) if number < 2 else []:
            if violation["impact"] in ("serious", "critical"):
                found.append(f"{page.url} {look}: {violation['id']} {violation['nodes'][0]['html'][:200]}")
        if folder:
            name = re.sub(r"\W+", "-", page.url.partition("/admin/")[2]).strip("-") or "home"
            page.screenshot(path=Path(folder, f"{name}.{look}.png"), full_page=True)
    return found


def test_every_page_is_accessible_fits_a_phone_and_logs_no_error(portal, examples, run, receiver, page):
    found = []
    page.on("console", lambda line: line.type == "error" and found.append(f"{page.url}: {line.text}"))
    page.on("pageerror", lambda error: found.append(f"{page.url}: {error}"))
    page.on("dialog", lambda dialog: (found.append(f"{page.url}: a script ran"), dialog.dismiss()))

    waiting, seen = [*examples, *UNLINKED, "/admin/"], set()
    while waiting:
        path = waiting.pop(0)
        kind = resolve(path.partition("?")[0]).url_name
        if kind not in seen and "download" not in kind:
            seen.add(kind)
            page.goto(path)
            waiting += page.evaluate(LINKS)
            found += flaws(page)

    page.goto("/admin/portal/token/connect/?role=1")
    with page.expect_navigation():
        page.get_by_role("button", name="Issue a token").click()
    found += flaws(page)
    assert pages_missed(page, seen) == [], "Link to these pages, or list them in UNLINKED."
    page.context.clear_cookies()
    page.goto("/admin/login/")
    found += flaws(page)

    assert found == []
    assert {request.path for request in receiver.received} <= {"/hook"}


def test_the_first_steps_and_an_error_page_are_accessible_and_a_phone_has_a_menu(portal, sign_in):
    create = "User.objects.create_user('newcomer', password='a long phrase', is_staff=True)"
    portal.manage("shell", "-c", create)
    page = sign_in(portal, "newcomer", "a long phrase", timezone_id="Asia/Kolkata")
    page.goto("/admin/?first-steps")
    found = flaws(page)

    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="Address book").click()
    page.wait_for_url("**/project/")
    page.goto("/admin/portal/event/")
    assert "UTC+05:30" in page.inner_text("main")
    found += flaws(page)
    page.goto("/admin/nowhere/")

    assert found + flaws(page) == []
