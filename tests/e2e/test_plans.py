import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.e2e.clients import Shell, mcp_agent

pytestmark = pytest.mark.sqlite

STEPS = [{"key": "api", "title": "Маршрут"}, {"title": "Docs", "depends_on": ["api"], "reviewer": "writer"}]


@pytest.fixture
def lead(portal, team):
    return Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.lead)


def test_a_plan_is_read_from_a_file_as_windows_saves_it(lead, tmp_path):
    parent, file = lead("task", "create", "Feature"), tmp_path / "plan.json"
    text = json.dumps({"parent": parent["ref"], "tasks": STEPS}, ensure_ascii=False, indent=2)
    file.write_text(text, encoding="utf-16", newline="\r\n")
    api, docs = lead("task", "plan", str(file))["results"]

    assert (api["title"], docs["depends_on"], docs["parent"]) == ("Маршрут", [api["id"]], parent["id"])
    assert f"{docs['ref']} docs (open)" in lead.in_terminal("task", "show", parent["ref"])
    file.write_text('{"tasks": [\n{"title": "A",}]}')
    assert "line 2" in lead("task", "plan", str(file), status=1)["detail"]


def test_a_waiting_claim_is_woken_when_a_tasks_time_comes(lead):
    start = datetime.now(UTC) + timedelta(seconds=4)
    task = lead("task", "create", "Later", "--not-before", start.isoformat())
    [claimed] = lead("task", "claim", "--wait", "50")["results"]

    assert claimed["id"] == task["id"]
    # Had nothing woken it, the wait's own end would have found the task.
    assert start <= datetime.fromisoformat(claimed["moved_at"]) < start + timedelta(seconds=40)


@pytest.mark.anyio
async def test_a_plan_is_made_through_mcp_even_from_a_quoted_list(portal, team):
    async with mcp_agent(portal, team.lead) as agent:
        parent = await agent.call("create_task", title="Feature")
        api, docs = (await agent.call("plan_task", parent=parent["ref"], tasks=json.dumps(STEPS)))["results"]
        listed = await agent.call("list_tasks", parent=parent["ref"])

    assert docs["depends_on"] == [api["id"]]
    assert [task["id"] for task in listed["results"]] == [docs["id"], api["id"]]
