"""A runner's wait for a permission, and `portal review`, on a real server."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from devtools.servers.portal import eventually
from tests.runs.permissions import question


@pytest.fixture
def run(portal, project, team):
    portal.person.post("letters", json={"to": f"{project}/writer", "body": "Push it."}).raise_for_status()
    return team.rest.post("runs/start", json={"runner": "one", "program": "script"}).json()["run"]["id"]


def approve(portal, ref):
    portal.person.post(f"confirmations/{ref}/decide", json={"decision": "approve"}).raise_for_status()


@pytest.mark.parametrize(("event", "heard"), [("approval", "allowed"), ("stop", "run_ended")])
def test_a_wait_ends_with_the_decision_or_the_run(portal, project, team, run, event, heard):
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(team.rest.post, f"runs/{run}/permissions", json=question(wait=50))
        [asked] = eventually(lambda: portal.person.get("confirmations", params={"project": project}).json()["results"])
        if event == "approval":
            approve(portal, asked["ref"])
        else:
            portal.person.post(f"runs/{run}/stop").raise_for_status()
        answer = waiting.result(timeout=30).json()
    assert answer.get("code", answer["status"]) == heard


def test_review_shows_the_call_and_can_allow_it_always(portal, project, team, run):
    def ask():
        return team.rest.post(f"runs/{run}/permissions", json=question("make\u200b test")).json()

    ref = ask()["confirmation"]
    screen = portal.run("review", stdin="s\n" * 2000, PORTAL_TOKEN=portal.person_token).stdout
    assert all(words in screen for words in ("│ make⟨U+200B⟩ test", "allows exactly that call, once"))
    portal.run("review", "respond", ref, "y", "--always", PORTAL_TOKEN=portal.person_token).check_returncode()
    assert [ask()["status"], ask()["status"]] == ["allowed", "allowed"]
