"""Times in a real browser and shell that are not in UTC."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.clients import Shell

pytestmark = pytest.mark.sqlite


@pytest.fixture
def page(portal, sign_in):
    return sign_in(portal, timezone_id="America/Los_Angeles")


def test_a_deadline_is_typed_and_shown_in_the_browsers_time(page, portal, project, team):
    lead = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.lead)
    page.goto("/admin/tasks/task/new/")
    page.fill("[name=title]", "Ship")
    page.select_option("[name=assignee]", project)
    page.fill("[name=deadline]", "2020-01-15T17:00")
    expect(page.locator("#id_deadline_helptext")).to_contain_text("in the past")
    page.fill("[name=not_before]", "2040-01-15T17:00")
    page.fill("[name=deadline]", "2040-07-15T17:00")
    expect(page.locator("#id_deadline_helptext")).to_have_text("In your time zone, America/Los_Angeles.")

    page.fill("[name=depends_on]", "nonsense")
    page.get_by_role("button", name="Create the task").click()
    expect(page.get_by_text("Name tasks by their numbers")).to_be_visible()
    expect(page.locator("[name=deadline]")).to_have_value("2040-07-15T17:00")
    page.fill("[name=depends_on]", "")
    page.get_by_role("button", name="Create the task").click()

    expect(page.locator("time[datetime^='2040-07']").first).to_have_text(re.compile(r"Jul 15, 2040, 5:00\sPM"))
    [task] = lead("task", "list", "--project", project)["results"]
    assert (task["not_before"], task["deadline"]) == ("2040-01-16T01:00:00Z", "2040-07-16T00:00:00Z")

    # The second 01:30 of the night when the clocks go back, and with seconds that the field cannot show.
    lead("task", "edit", task["ref"], "--deadline", "2040-11-04T09:30:45Z")
    page.goto(f"/admin/tasks/task/{task['id']}/edit/")
    expect(page.locator("[name=deadline]")).to_have_value("2040-11-04T01:30")
    page.fill("[name=title]", "Ship it")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="Ship it")).to_be_visible()
    assert lead("task", "show", task["ref"])["deadline"] == "2040-11-04T09:30:45Z"


def test_the_command_says_what_a_time_with_no_offset_is_locally(portal, team):
    shell = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.lead, TZ="America/Los_Angeles")
    said = shell.in_terminal("task", "create", "Ship", "--deadline", "2040-07-15T17:00")
    assert "17:00 UTC: 2040-07-15 10:00 PDT here" in said


def test_a_person_keeps_a_schedule_from_the_shell(portal, project, team):
    person = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=portal.person_token)
    assert person("timezone", project, "Asia/Tokyo")["timezone"] == person("timezone", project)["timezone"]
    made = person("schedule", "create", "Report", "--project", project, "--cron", "0 9 * * *", "--to", "writer")
    assert made["next_at"].endswith("T00:00:00Z")

    ref = made["ref"]
    assert person("schedule", "edit", ref, "--title", "Count", "--clear", "assignee")["task"] == {"title": "Count"}
    assert person("schedule", "pause", ref)["paused"]
    assert "Count" in person.in_terminal("schedule", "list", "--project", project)
    assert not person("schedule", "resume", ref)["paused"]
    person("schedule", "delete", ref)
    assert person("schedule", "show", ref, status=1)["code"] == "not_found"
