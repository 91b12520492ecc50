import asyncio

import pytest

from tests.e2e.clients import mcp_agent
from tests.e2e.mcp.calls import both_transports

pytestmark = pytest.mark.anyio


async def begun(agent, tool, **arguments):
    """A call that is waiting by now."""
    waiting = asyncio.create_task(agent.call(tool, wait=50, **arguments))
    done, _ = await asyncio.wait([waiting], timeout=0.5)
    assert not done, waiting.result()
    return waiting


@both_transports
async def test_a_letter_ends_a_wait_for_a_task_once(portal, team, transport):
    async with mcp_agent(portal, team.lead, transport) as lead:
        waiting = await begun(lead, "claim_task")
        letter = team.rest.post("/letters", json={"to": "lead", "body": "Hi"}).json()
        early = await waiting
        assert (early["results"], early["other_work"]) == ([], {"letters": [letter["ref"]]})
        assert "claim_letters" in early["note"]

        waiting = await begun(lead, "claim_task")
        task = team.rest.post("/tasks", json={"title": "Now"}).json()
        assert (await waiting)["results"][0]["ref"] == task["ref"]
        assert [one["ref"] for one in (await lead.call("claim_letters"))["results"]] == [letter["ref"]]


async def test_a_task_that_is_left_alone_ends_one_wait_for_letters(portal, team):
    async with mcp_agent(portal, team.lead) as lead:
        task = await lead.call("create_task", title="Later")
        assert (await lead.call("claim_letters", wait=50))["other_work"] == {"tasks": [task["ref"]]}

        waiting = await begun(lead, "claim_letters", type="answer")
        team.rest.post("/letters", json={"to": "lead", "body": "Not this"})
        wanted = team.rest.post("/letters", json={"to": "lead", "body": "This", "type": "answer"}).json()

        assert [letter["ref"] for letter in (await waiting)["results"]] == [wanted["ref"]]


async def test_a_pause_ends_a_wait_and_a_wait_under_it_ends_with_the_work(portal, project, team):
    role = f"/projects/{project}/roles/lead"
    async with mcp_agent(portal, team.lead) as lead:
        waiting = await begun(lead, "claim_letters")
        portal.person.patch(role, json={"paused": True, "pause_reason": "Lunch"}).raise_for_status()
        for empty in (await waiting, await lead.call("claim_task", wait=0)):
            assert (empty["results"], empty["paused"], empty["pause_reason"]) == ([], True, "Lunch")

        team.rest.post("/letters", json={"to": "lead", "body": "Hi"})
        waiting = await begun(lead, "claim_letters", type="note")
        portal.person.patch(role, json={"paused": False})
        assert (await waiting)["results"][0]["body"] == "Hi"


async def test_waits_over_stdio_ride_out_a_restart(new_portal):
    portal = new_portal()
    portal.project("shop", "lead", "writer")
    async with (
        mcp_agent(portal, portal.token("shop/lead"), "stdio") as lead,
        mcp_agent(portal, portal.token("shop/writer"), "stdio") as writer,
    ):
        asking = await begun(lead, "ask_human", subject="Ship?", body="It is green.")
        reading = await begun(writer, "claim_letters")

        portal.stop()
        portal.start()
        portal.person.post("/confirmations/1/decide", json={"decision": "approve"})
        portal.person.post("/letters", json={"to": "shop/writer", "body": "Back"})

        assert (await asking)["status"] == "approved"
        assert (await reading)["results"][0]["body"] == "Back"
