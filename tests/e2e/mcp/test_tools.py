import pytest

from tests.e2e.clients import Shell, mcp_agent
from tests.e2e.mcp.calls import both_transports

pytestmark = pytest.mark.anyio


def unfinished(rest):
    letters = rest.get("/letters").json()["results"]
    return [letter["subject"] for letter in letters if letter["status"] != "done"]


@both_transports
async def test_an_approval_does_not_answer_the_same_question_asked_again(portal, team, transport):
    question = {"subject": "Drop the next table?", "body": "It is empty.", "wait": 0}
    async with mcp_agent(portal, team.lead, transport) as lead:
        first = await lead.call("ask_human", **question)
        portal.person.post(f"/confirmations/{first['id']}/decide", json={"decision": "approve"})
        second = await lead.call("ask_human", **question)

    assert (second["id"] > first["id"], second["status"], "repeated" in second) == (True, "pending", False)


def test_an_approval_does_not_answer_the_same_command_run_again(portal, team):
    shell = Shell(PORTAL_URL=portal.url, PORTAL_TOKEN=team.lead)
    first = shell("ask", "Drop the next table?")
    portal.person.post(f"/confirmations/{first['id']}/decide", json={"decision": "approve"})

    second = shell("ask", "Drop the next table?")

    assert (second["id"] > first["id"], second["status"]) == (True, "pending")


async def test_an_edit_empties_a_field_only_by_clear(portal, team):
    async with mcp_agent(portal, team.lead) as lead:
        needed = await lead.call("create_task", title="First")
        asked = await lead.call("ask_human", subject="May I?", body="Please", wait=0)
        portal.person.post(f"/confirmations/{asked['id']}/decide", json={"decision": "approve"})
        full = {"description": "All", "done_when": "Green", "assignee": "writer", "deadline": "2999-01-01T00:00:00Z"}
        full |= {"depends_on": [needed["ref"]], "notify": ["writer"], "cites": [asked["ref"]]}
        task = await lead.call("create_task", title="Second", **full)
        edit = {"ref": task["ref"], "action": "edit"}

        kept = await lead.call("update_task", **edit, title="New", depends_on=[], notify="[]", assignee="", note=None)
        both = await lead.refused("update_task", **edit, assignee="lead", clear=["assignee"])
        unknown = await lead.refused("update_task", **edit, clear=["title"])
        emptied = await lead.call("update_task", **edit, clear=list(full))

    assert (kept["title"], kept["ready"]) == ("New", False)
    assert [kept[name] for name in full] == [task[name] for name in full]
    assert ("assignee" in both["detail"], "depends_on" in unknown["detail"]) == (True, True)
    assert ([name for name in full if emptied[name]], emptied["ready"]) == ([], True)


async def test_several_letters_are_finished_in_one_call(portal, team):
    refs = [team.rest.post("/letters", json={"to": "lead", "body": str(n)}).json()["ref"] for n in range(7)]
    rest = portal.client(team.lead)
    async with mcp_agent(portal, team.lead) as lead:
        await lead.call("claim_letters")
        await lead.refused("finish_letter", refs=[refs[0], "#7"])
        await lead.refused("finish_letter", ref="", refs=[])
        assert len(unfinished(rest)) == 7

        for given in ({"refs": refs[:2]}, {"ref": refs[2:4]}, {"ref": ", ".join(refs[4:6])}):
            assert [one["status"] for one in (await lead.call("finish_letter", **given))["results"]] == ["done"] * 2
        partly = await lead.refused("finish_letter", refs=["i:999999999", refs[6]])

    assert ([one["ref"] for one in partly["failed"]], partly["results"][0]["ref"]) == (["i:999999999"], refs[6])
    assert unfinished(rest) == []


async def test_claiming_and_reviewing_finish_the_notices_of_that_task_and_no_other_letter(portal, team):
    leads = portal.client(team.lead)
    async with mcp_agent(portal, team.lead) as lead, mcp_agent(portal, team.writer) as writer:
        ref = (await lead.call("create_task", title="One", assignee="writer", review="commissioner"))["ref"]
        other = (await lead.call("create_task", title="Two", assignee="writer"))["ref"]
        lookalike = f"[event: created] {ref} by an agent"
        await lead.call("send_letter", to="writer", subject=lookalike, body="Mind this", type="event", task=ref)
        left = [lookalike, f"[event: created] {other} two"]

        for claim, verdict in (({}, {"action": "return", "feedback": "Again"}), ({"ref": ref}, {"action": "accept"})):
            await writer.call("claim_task", **claim)
            assert unfinished(team.rest) == left
            await writer.call("complete_task", ref=ref, summary="Done")
            assert unfinished(leads) == [f"[event: submitted] {ref} one"]
            await lead.call("update_task", ref=ref, **verdict)
            assert unfinished(leads) == []

    team.rest.post(f"/tasks/{other[1:]}/claim").raise_for_status()
    assert unfinished(team.rest) == [f"[event: closed] {ref} one", *left]


async def test_a_blocked_report_carries_files(portal, team):
    async with mcp_agent(portal, team.lead) as lead:
        ref = (await lead.call("create_task", title="Build"))["ref"]
        await lead.call("claim_task", ref=ref)
        log = await lead.call("put_file", name="build.log", text="No space left")
        task = await lead.call("block_task", ref=ref, blocker="The disk is full", attachments=[log["ref"]])

    assert [file["name"] for file in task["reports"][0]["files"]] == ["build.log"]


@pytest.mark.parametrize("body", ["汉字" * 750, '"quoted"\n' * 300 + "end"], ids=["Chinese", "escapes"])
async def test_only_as_many_letters_are_claimed_as_can_be_shown_whole(portal, team, body):
    refs = [team.rest.post("/letters", json={"to": "lead", "body": body}).json()["ref"] for _ in range(10)]
    seen, claim = {}, {"more": True}
    async with mcp_agent(portal, team.lead) as lead:
        while claim.get("more"):
            claim = await lead.call("claim_letters", wait=0)
            seen |= {letter["ref"]: letter["body"] for letter in claim["results"]}
            held = portal.client(team.lead).get("/letters", params={"status": "in_progress"}).json()["results"]
            assert {letter["ref"] for letter in held} == set(seen)

    assert list(seen.items()) == [(ref, body) for ref in refs]


async def test_a_briefing_in_a_wide_script_is_shortened_and_not_cut(portal, team):
    rest = portal.client(team.lead)
    for number in range(12):
        text = "".join(chr(0x4E00 + (number * 1500 + place * 7) % 20_000) for place in range(1500))
        rest.post("/memory", json={"type": "current_state", "key": f"part-{number}", "text": text}).raise_for_status()
    assert len(rest.get("/briefing", params={"budget": 16_000}).json()["text"].encode()) > 32_000

    async with mcp_agent(portal, team.lead) as lead:
        assert "[cut: " not in (await lead.call("briefing", budget=16_000))["text"]


async def test_a_date_is_a_day_in_the_projects_time_zone(portal, project, team):
    portal.person.patch(f"/projects/{project}", json={"timezone": "Asia/Tokyo"})
    days = {"not_before": "2040-07-15", "deadline": "2040-07-15"}
    async with mcp_agent(portal, team.lead) as lead:
        made = await lead.call("create_task", title="Ship", **days)
        [step] = (await lead.call("plan_task", parent=made["ref"], tasks=[{"title": "Pack", **days}]))["results"]
        edited = await lead.call("update_task", ref=made["ref"], action="edit", deadline="2040-07-16T17:00")
        cleared = await lead.call("update_task", ref=made["ref"], action="edit", clear=["not_before"])

    assert (made["not_before"], made["deadline"]) == ("2040-07-14T15:00:00Z", "2040-07-15T14:59:59Z")
    assert (step["deadline"], step["ready"]) == (made["deadline"], False)
    assert (edited["deadline"], cleared["ready"]) == ("2040-07-16T17:00:00Z", True)
