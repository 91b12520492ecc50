"""A runner's wait for a permission, and calls that race for one approval, on a real server."""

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


def test_of_racing_calls_one_person_is_asked_once_and_one_is_allowed(portal, team, run):
    def ask(number):
        return team.rest.post(f"runs/{run}/permissions", json=question(call=f"racer-{number}")).json()

    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(ask, range(8)))
        for _round in range(3):
            [ref] = {answer["confirmation"] for answer in answers if answer["status"] == "pending"}
            allowed = sum(answer["status"] == "allowed" for answer in answers)
            approve(portal, ref)
            answers = list(threads.map(ask, range(8)))
            assert sum(answer["status"] == "allowed" for answer in answers) == allowed + 1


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
