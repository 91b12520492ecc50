"""Team in a browser."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.sqlite


def test_team_follows_a_run_by_itself_and_stops_it(portal, project, page):
    [lead] = portal.team(project, "lead")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Team", exact=True).click()
    row = page.locator(".members", has_text=project).locator("[data-state]")
    expect(row).to_have_attribute("data-state", "no_runner")
    row.get_by_role("button", name="Pause").focus()

    portal.person.post("tasks", json={"project": project, "title": "Write the notes"}).raise_for_status()
    run = lead.post("runs/start", json={"runner": "one", "program": "script"}).json()["run"]
    expect(row).to_contain_text("Write the notes")
    expect(row).to_be_focused()

    with page.expect_navigation():
        row.get_by_role("button", name="Stop").click()
    assert lead.get(f"runs/{run['id']}").json()["status"] == "stopped"
