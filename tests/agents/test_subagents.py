"""Claude Code runs a subagent's hooks under the session of the agent that started it."""

import pytest

from tests.agents.model import Call, Delegate, Shell
from tests.agents.programs import ClaudeCode


@pytest.mark.parametrize("office", [ClaudeCode], indirect=True)
def test_what_a_subagent_heard_still_reaches_its_agent_and_no_later_subagent(office):
    lead = office.connect("lead")
    task = office.add_task("Raise the prices")
    heard = {}

    def helper():
        office.person("POST", f"/tasks/{task['id']}/cancel", reason="Not needed")
        office.person("POST", "/letters", to=lead, body="Leave main alone")
        heard["helper"] = yield Shell("touch helper.made")
        yield Shell("touch helper-again.made")

    def later_helper():
        yield Shell("touch later.made")

    def script():
        yield Call("claim_task", wait=0)
        yield Delegate(office.program.model.play(helper).prompt)
        heard["agent"] = yield Shell("touch agent.made")
        yield Delegate(office.program.model.play(later_helper).prompt)

    office.run(script, shell=True)

    for who in ("helper", "agent"):
        assert "Not needed" in heard[who].text
        assert "Leave main alone" in heard[who].text
    assert {path.stem for path in office.folder.glob("*.made")} == {"helper-again", "later"}
