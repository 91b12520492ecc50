"""Options whose absence left a route out of a shell's reach."""

import pytest

from tests.e2e.clients import Shell

pytestmark = pytest.mark.sqlite


@pytest.fixture
def lead(portal, team):
    return Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.lead)


@pytest.fixture
def writer(portal, team):
    return Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.writer)


def test_a_body_that_starts_with_a_dash_is_sent(lead, writer):
    lead("send", "writer", "First")
    sent = lead("send", "writer", "- tests pass", "-s", "- status")

    [letter] = writer("claim", "--only", sent["ref"])["results"]

    assert (letter["subject"], letter["body"]) == ("- status", "- tests pass")


def test_a_person_approves_the_revision_that_they_read(portal, lead):
    person = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=portal.person_token)
    ref = lead("task", "create", "Redesign", "--escalation")["ref"]
    lead("task", "edit", ref, "--title", "Redesign all")

    assert ["revision", "2"] in [
        line.split()
        for line in person.in_terminal("task", "show", ref).replace("\x1b[1m", "").replace("\x1b[0m", "").splitlines()
    ]
    assert person("task", "approve", ref, "--revision", "1", status=1)["code"] == "stale_revision"
    assert person("task", "approve", ref, "--revision", "2")["status"] == "open"


def test_a_review_names_the_attempt_that_it_read(lead, writer):
    ref = lead("task", "create", "Draft", "--review", "commissioner")["ref"]
    for attempt, verdict, status in [("1", "return", "open"), ("2", "accept", "closed")]:
        writer("task", "claim", ref)
        writer("task", "complete", ref, "Done", "--attempt", attempt)

        assert lead("task", verdict, ref, "Read", "--attempt", "9", status=1)["code"] == "stale_claim"
        assert lead("task", verdict, ref, "Read", "--attempt", attempt)["status"] == status


def test_an_edit_empties_only_what_it_is_told_to(lead):
    needed = lead("task", "create", "First")["ref"]
    ref = lead("task", "create", "Next", "--to", "writer", "--deadline", "2099-01-01T00:00Z", "--depends-on", needed)[
        "ref"
    ]

    task = lead("task", "edit", ref, "--clear", "deadline", "--clear", "depends-on")

    assert (task["deadline"], task["depends_on"]) == (None, [])
    assert task["assignee"].endswith("/writer")
    assert lead.run("task", "edit", ref, "--to", "lead", "--clear", "assignee").exit_code == 2


def test_a_letter_goes_to_several(project, lead, writer):
    sent = lead("send", f"{project}/*", "Freeze", "--cc", "human", "--cc", "writer")

    [letter] = writer("claim")["results"]

    assert (letter["ref"], [lead("show", ref)["to"] for ref in sent["copies"]]) == (sent["ref"], ["human"])
