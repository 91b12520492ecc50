"""A transcript, from a real runner to a real browser."""

import pytest
from playwright.sync_api import expect

from tests.admin.furnishing import HOSTILE
from tests.e2e.clients import Shell

pytestmark = pytest.mark.sqlite


def commission(portal, project):
    portal.person.post("/tasks", json={"title": "Work", "assignee": f"{project}/writer"}).raise_for_status()


@pytest.fixture
def live(portal, project, team, page):
    """Opens a live run's page, and gives the function by which the run says more."""
    commission(portal, project)
    run, said = team.rest.post("/runs/start", json={"runner": "one", "program": "script"}).json()["run"]["id"], []

    def say(kind, text, **more):
        said.append({"number": len(said) + 1, "kind": kind, "text": text, **more})
        team.rest.post(f"/runs/{run}/transcript", json={"entries": said[-1:]}).raise_for_status()

    page.goto(f"/admin/runs/run/{run}/")
    return say


def test_the_runner_masks_its_environments_secrets_even_where_it_cuts_a_line(portal, project, team, tmp_path):
    commission(portal, project)
    (tmp_path / "agent.sh").write_text(
        'echo "a $SHOP_SECRET b $PORTAL_TOKEN c $SHOP_NAME"\n'
        "printf %8100s | tr ' ' .; printf correct-horse; sleep 0.3; echo -battery-staple\n"
        'echo "failed with $SHOP_SECRET"; exit 1\n'
    )
    variables = {"SHOP_SECRET": "correct-horse-battery-staple", "SHOP_NAME": "the-corner-shop"}
    shell = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.writer, XDG_CONFIG_HOME=str(tmp_path), **variables)
    with shell.start("run", "--once", "--exec", "sh agent.sh", cwd=tmp_path, text=True) as runner:
        printed = str(runner.communicate(timeout=120))

    run = portal.person.get("/runs", params={"project": project}).json()["results"][-1]
    stored = portal.person.get(f"/runs/{run['id']}/transcript").text
    assert "a [masked] b [masked] c the-corner-shop" in stored
    assert not any(word in stored + printed for word in ("horse", "staple"))


def test_the_page_follows_the_run_and_keeps_the_readers_place(live, page):
    live("tool", "", title="git status", call="one")
    page.get_by_text("git status").click()
    page.fill("[name=reason]", "Enough")
    live("output", "line\n" * 200)
    expect(page.get_by_text("line line")).to_be_visible()
    page.evaluate("scrollTo(0, 40)")

    expect(page.locator("summary .badge")).to_be_hidden()
    live("result", "nothing to commit", title="Failed", call="one")
    live("message", "All **clean**")
    expect(page.locator("details", has_text="git status").get_by_text("nothing to commit")).to_be_visible()
    expect(page.locator("#steps strong")).to_have_text("clean")
    expect(page.locator("summary .badge")).to_be_visible()
    assert page.evaluate("scrollY") == 40

    page.get_by_role("button", name="Go to the latest").click()
    live("output", "more\n" * 100)
    live("message", "The last word")
    expect(page.get_by_text("The last word")).to_be_in_viewport()

    page.get_by_role("button", name="Stop", exact=True).click()
    expect(page.locator("#run-status")).to_have_text("stopped")


def test_hostile_text_stays_inert_and_inside_the_page(live, page):
    dialogs = []
    page.on("dialog", lambda dialog: dialogs.append(dialog.message))
    page.set_viewport_size({"width": 375, "height": 700})
    for kind in ("prompt", "message", "thought", "tool", "result", "output", "note"):
        live(kind, f"{HOSTILE}\u202e\x1b[2J\x07 {'W' * 900_000}", title=HOSTILE, call=HOSTILE)
    live("message", "The last word")

    for _ in ("as it arrives", "as it is loaded"):
        expect(page.get_by_text("The last word")).to_be_attached()
        page.evaluate("document.querySelectorAll('#steps details').forEach((one) => (one.open = true))")
        text = page.locator("#steps").text_content()
        assert text.count("<script>alert(1)</script>") >= 7
        assert (len(text) < 120_000, set(text) & set("\u202e\x1b\x07")) == (True, set())
        assert page.locator("#steps :is(script, img, hostile, [x-init], [hostile], a[href^=javascript])").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        page.reload()
    assert dialogs == []
