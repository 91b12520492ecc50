"""Races and waits, on a real portal."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.e2e.clients import mcp_agent


def at_once(calls):
    start = Barrier(len(calls))

    def call(one):
        start.wait()
        return one()

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(call, calls))


def test_sixteen_racing_reservations_or_claims_of_overlapping_paths_have_one_winner(portal, project):
    names = [f"role{number}" for number in range(16)]
    portal.project(project, *names)
    agents = [portal.client(portal.token(f"{project}/{name}")) for name in names]

    def nested(top, number):
        return ["/".join([top, *"a" * (number % 4)])]

    for top in "xyz":
        answers = at_once(
            [
                lambda agent=agent, paths=nested(top, number): agent.post("/reservations", json={"paths": paths})  # noqa: B008
                for number, agent in enumerate(agents)
            ]
        )
        assert sorted(answer.status_code for answer in answers) == [201] + [409] * 15

    for number in range(16):
        agents[0].post("/tasks", json={"title": "Work", "paths": nested("src", number)}).raise_for_status()
    claims = at_once([lambda agent=agent: agent.post("/tasks/claim", json={}) for agent in agents])
    assert sum(len(answer.json()["results"]) for answer in claims) == 1
    assert len(agents[0].get("/reservations").json()["results"]) == 4


@pytest.mark.parametrize("ending", ["release", "lease"])
def test_a_waiter_is_woken_when_the_paths_come_free(portal, project, team, ending):
    lead = portal.client(team.lead)
    task = lead.post("/tasks", json={"title": "Work", "paths": ["src/a.py"]}).json()
    made = lead.post("/reservations", json={"paths": ["src"], "lease_seconds": 2 if ending == "lease" else 600}).json()

    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(team.rest.post, "/tasks/claim", json={"wait": 50})
        with pytest.raises(TimeoutError):
            waiting.result(0.5)
        if ending == "release":
            lead.post(f"/reservations/{made['id']}/release", json={}).raise_for_status()
        assert [one["id"] for one in waiting.result(30).json()["results"]] == [task["id"]]


@pytest.mark.sqlite
@pytest.mark.anyio
async def test_one_tool_reserves_lists_and_releases(portal, team):
    async with mcp_agent(portal, team.writer) as writer, mcp_agent(portal, team.lead) as lead:
        made = await writer.call("reserve", paths=["src"], reason="New login")
        assert (await lead.refused("reserve", paths="src/a.py"))["code"] == "reserved"
        assert (await lead.call("reserve"))["results"] == [made]
        await writer.call("reserve", release=made["ref"])
        assert (await lead.call("get", ref=made["ref"]))["ended_at"]
        assert (await lead.call("create_task", title="Work", paths=["src"]))["paths"] == ["src"]
