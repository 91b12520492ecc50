import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from devtools.servers.portal import eventually
from tests.agents.model import Call, Say
from tests.agents.programs import PROGRAMS, CodexOnAnotherModel


@pytest.mark.parametrize("office", [*PROGRAMS, CodexOnAnotherModel], indirect=True)
def test_a_headless_agent_claims_a_task_asks_a_person_and_completes_it(office):
    lead = office.connect("lead")
    assert lead in office.type("portal doctor")
    task = office.add_task("Raise the prices")

    def approve():
        def pending():
            return office.person("GET", "/confirmations", project=office.project, status="pending")["results"]

        [question] = eventually(pending, 30)
        office.person("POST", f"/confirmations/{question['id']}/decide", decision="approve", feedback="By 4% at most.")

    def script():
        briefing = yield Call("briefing")
        assert lead in briefing.result
        [claimed] = (yield Call("claim_task")).json["results"]
        with ThreadPoolExecutor() as person:
            approved = person.submit(approve)
            answer = (yield Call("ask_human", subject="Raise them?", body="All of them.", task=claimed["ref"])).json
            approved.result()
        yield Call("complete_task", ref=claimed["ref"], summary=f"{answer['status']}: {answer['feedback']}")
        yield Say("Done.")

    conversation = office.run(script)

    assert office.task(task)["status"] == "closed"
    assert office.summary_of(task) == "approved: By 4% at most."
    assert lead in conversation.opening, "The start hook gives the briefing before the model's first step."
    offered = " ".join([*conversation.requests[0].tools, conversation.opening])
    # On a busy machine Claude Code names the server as still connecting, and holds a call until it has.
    assert re.search(r"mcp_+portal|still connecting.*\nportal\n", offered), "The first turn knows of the tools."
