import asyncio
import json
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.e2e.clients import mcp_agent
from tests.e2e.mcp.calls import both_revisions, both_transports, calling, rpc, until

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@both_transports
@both_revisions
@pytest.mark.quick
async def test_an_agent_does_a_whole_job(portal, project, team, transport, mode):
    task = team.rest.post("/tasks", json={"title": "Ship the release", "assignee": "lead"}).json()
    async with mcp_agent(portal, team.lead, transport, mode=mode) as lead:
        assert "Ship the release" in (await lead.call("briefing"))["text"]
        [held] = (await lead.call("claim_task"))["results"]
        await lead.call("send_letter", to="writer", body="On it", task=held["ref"])

        asking = asyncio.create_task(
            lead.call("ask_human", subject="Ship?", body="It is green.", options=["Now", "Later"])
        )
        [asked] = await until(lambda: team.rest.get("/confirmations").json()["results"])
        portal.person.post(f"/confirmations/{asked['id']}/decide", json={"decision": "approve", "option": "Now"})
        decided = await asking
        assert (decided["status"], decided["option"]) == ("approved", "Now")

        [letter] = (await lead.call("claim_letters", type="decision"))["results"]
        assert (await lead.call("finish_letter", ref=letter["ref"], attempt=letter["attempt"]))["status"] == "done"
        notes = await lead.call("put_file", name="notes.md", text="# Готово\n")
        cited = await lead.call("send_letter", to="writer", body="Approved", cites=decided["ref"])
        onward = await lead.call("create_task", title="Announce it", assignee="writer", cites=decided["ref"])
        candidate = await lead.call("remember", type="emerging_pattern", text="Green builds ship at once.")
        lasting = {"text": "So it was decided.", "signals": ["declared_lasting"], "cites": decided["ref"]}
        backed = await lead.call("add_evidence", ref=candidate["ref"], **lasting)
        await lead.call(
            "complete_task", ref=held["ref"], attempt=held["attempt"], summary="Shipped", attachments=[notes["ref"]]
        )
        await lead.call("remember", type="project_fact", text="Releases need the owner's word.")

        assert [entry["text"] for entry in (await lead.call("recall"))["results"]] == [
            "Releases need the owner's word."
        ]
        [answer] = (await lead.call("recall", q="Whose word is needed to release?"))["results"]
        again = await lead.call("create_task", title="Prepare the next release", assignee="lead")
        assert [entry["ref"] for entry in (await lead.call("claim_task", ref=again["ref"]))["memory"]] == [
            answer["ref"]
        ]
        near = await lead.call("search", q="releases zeppelin", kind="memory")
        assert (near["results"], [hit["ref"] for hit in near["nearest"]]) == ([], [answer["ref"]])
        found = await lead.call("search", q="release")
        assert {hit["kind"] for hit in found["results"]} >= {"task", "memory"}
        for hit in found["results"]:
            assert (await lead.call("get", ref=hit["ref"]))["id"] == hit["id"]
    assert cited["cites"][0]["option"] == "Now"
    assert team.rest.get(f"/tasks/{onward['id']}").json()["cites"] == cited["cites"]
    assert "declared_lasting" in backed["promotion_signals"]
    assert team.rest.get(f"/tasks/{task['id']}").json()["status"] == "closed"
    assert team.rest.get(f"/files/{notes['id']}").text == "# Готово\n"


@pytest.mark.quick
async def test_a_task_goes_through_every_move(portal, project, team):
    async with mcp_agent(portal, team.lead) as lead, mcp_agent(portal, team.writer) as writer:
        [listed] = (await lead.call("address_book", q=project))["results"]
        ref = (
            await lead.call("create_task", title="Draft", assignee=listed["roles"][1]["address"], review="commissioner")
        )["ref"]
        assert (await lead.call("update_task", ref=ref, action="edit", priority="0"))["priority"] == 0
        moves = [
            (writer, "update_task", {"action": "extend", "lease_seconds": 60}, "in_progress"),
            (writer, "update_task", {"action": "release"}, "open"),
            (writer, "block_task", {"blocker": "No access", "tried": ["asking", "waiting"]}, "blocked"),
            (lead, "update_task", {"action": "unblock", "note": "Granted"}, "open"),
            (writer, "complete_task", {"summary": "First"}, "submitted"),
            (lead, "update_task", {"action": "return", "feedback": "Shorter"}, "open"),
            (writer, "complete_task", {"summary": "Second"}, "submitted"),
            (lead, "update_task", {"action": "accept"}, "closed"),
        ]
        for agent, tool, arguments, status in moves:
            if agent is writer and (await writer.call("list_tasks", project=project, ready="true"))["results"]:
                await writer.call("claim_task", ref=ref)
            assert (await agent.call(tool, ref=ref, **arguments))["status"] == status


async def test_a_role_is_offered_only_what_it_may_use(portal, project):
    portal.project(project, "hub", "member", topology="hub")
    async with (
        mcp_agent(portal, portal.token(f"{project}/hub")) as hub,
        mcp_agent(portal, portal.token(f"{project}/member")) as member,
    ):
        offered = await hub.tools()
        assert offered.keys() - (await member.tools()).keys() == {"ask_human", "create_task", "plan_task"}
        refusal = await member.refused("ask_human", subject="May I?", body="Please")

    assert (refusal["code"], f"{project}/hub" in refusal["detail"]) == ("lead_only", True)
    assert {name for name, tool in offered.items() if tool.annotations.read_only_hint} == {
        *("briefing", "address_book", "search", "get", "check_confirmation", "list_tasks", "recall")
    }


def test_the_list_of_tools_is_small_and_flat_on_the_wire(portal, team):
    listing = rpc(portal, team.lead, "tools/list")

    assert len(listing.json()["result"]["tools"]) == 21
    assert len(listing.content) <= 14_000
    assert {tool["annotations"]["openWorldHint"] for tool in listing.json()["result"]["tools"]} == {False}
    assert not any(word in listing.text for word in ("$ref", "anyOf", "oneOf"))


def test_a_first_call_can_be_a_send_and_its_retries_make_one_letter(portal, team):
    with ThreadPoolExecutor(6) as threads:
        answers = threads.map(
            lambda _: rpc(portal, team.lead, "tools/call", calling("send_letter", to="writer", body="Hi")), range(6)
        )
        results = [answer.json()["result"]["structuredContent"] for answer in answers]

    [letter] = team.rest.get("/letters").json()["results"]
    assert {result["ref"] for result in results} == {letter["ref"]}
    assert sum("repeated" in result for result in results) == 5


async def test_a_retry_through_another_process_makes_nothing_new(portal, team):
    calls = {
        "send_letter": {"to": "writer", "body": "Hi"},
        "create_task": {"title": "Once"},
        "ask_human": {"subject": "May I?", "body": "Please", "wait": 0},
        "put_file": {"name": "a.txt", "text": "a"},
        "remember": {"type": "key_event", "text": "It happened."},
    }
    async with mcp_agent(portal, team.lead) as first, mcp_agent(portal, team.lead, "stdio") as second:
        for tool, arguments in calls.items():
            made, again = await first.call(tool, **arguments), await second.call(tool, **arguments)
            assert (again["ref"], "repeated" in made, "repeated" in again) == (made["ref"], False, True)
        for state in ("Drafting", "Testing", "Drafting"):
            await first.call("remember", type="current_state", text=state)
        assert [entry["text"] for entry in (await first.call("recall", **{"class": "proactive_state"}))["results"]] == [
            "Drafting"
        ]
        portal.client(team.lead).put("/skills/notes", json={"types": {"stage": "current_state"}})
        stages = [await first.call("remember", skill="notes", type="stage", text=text) for text in "ABA"]
        assert len({stage["ref"] for stage in stages}) == 3


@both_transports
@both_revisions
async def test_a_cancelled_wait_takes_nothing(portal, team, transport, mode):
    async with mcp_agent(portal, team.lead, transport, mode=mode) as lead:
        waits = [asyncio.create_task(lead.call(tool, wait=50)) for tool in ("claim_letters", "claim_task")]
        # Each round trip that ends shows that what was sent before it has arrived.
        await lead.call(
            "check_confirmation", ref=(await lead.call("ask_human", subject="?", body="?", wait=0))["ref"], wait=0.3
        )
        for wait in waits:
            wait.cancel()
        await asyncio.gather(*waits, return_exceptions=True)
        await lead.call("claim_letters", type="other", wait=0.3)

        task = team.rest.post("/tasks", json={"title": "After the cancel"}).json()
        await lead.call("claim_letters", type="other", wait=0.3)

        [letter] = (await lead.call("claim_letters", wait=0))["results"]
        assert (letter["task"], letter["attempt"], letter["task_status"]) == (task["id"], 1, "open")


def test_a_wait_whose_client_has_gone_takes_nothing(portal, team):
    rest = portal.client(team.lead)
    rpc(portal, team.lead, "ping")
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": calling("claim_letters")})
    with socket.create_connection(("127.0.0.1", portal.port)) as connection:
        connection.sendall(
            f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {team.lead}\r\nAccept: */*\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        rest.post("/inbox/claim", json={"type": "other", "wait": 0.3})
    rest.post("/inbox/claim", json={"type": "other", "wait": 0.3})

    team.rest.post("/letters", json={"to": "lead", "body": "After you left"})
    rest.post("/inbox/claim", json={"type": "other", "wait": 0.3})

    assert [(letter["status"], letter["attempt"]) for letter in rest.get("/letters").json()["results"]] == [
        ("unread", 0)
    ]


def test_stopping_the_portal_answers_a_waiting_call(new_portal):
    portal = new_portal()
    [lead] = portal.team("shop", "lead")
    token = portal.token("shop/lead")
    rpc(portal, token, "ping")
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(rpc, portal, token, "tools/call", calling("claim_letters", wait=50))
        lead.post("/inbox/claim", json={"wait": 0.5})
        assert portal.stop() == 0

    assert waiting.result().json()["result"]["structuredContent"] == {"results": []}
    assert "Traceback" not in portal.output


def test_only_its_own_token_cancels_a_wait(portal, team):
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(rpc, portal, team.lead, "tools/call", calling("claim_letters"))
        team.rest.post("/inbox/claim", json={"wait": 0.3})
        assert rpc(portal, team.writer, "notifications/cancelled", {"requestId": 1}).status_code == 202
        sent = team.rest.post("/letters", json={"to": "lead", "body": "Still there?"}).json()

    assert waiting.result().json()["result"]["structuredContent"]["results"][0]["id"] == sent["id"]


def test_without_a_valid_token_nothing_is_listed_or_called(portal, project, team):
    revoked = portal.person.post("/tokens", json={"role": f"{project}/lead"}).json()
    assert rpc(portal, revoked["token"], "tools/list").status_code == 200
    portal.person.delete(f"/tokens/{revoked['id']}")
    requests = [
        (
            "initialize",
            {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}},
        ),
        ("tools/list", {}),
        ("tools/call", calling("send_letter", to="writer", body="Hi")),
        ("tools/call", calling("send_letter", bdy="Hi")),
        ("tools/call", calling("no_such_tool")),
    ]

    for token in (None, "portal_role_wrong", revoked["token"]):
        for method, params in requests:
            answer = rpc(portal, token, method, params)
            assert (answer.status_code, answer.json()["code"]) == (401, "unauthenticated")
    assert team.rest.get("/letters").json()["results"] == []


def test_a_page_of_another_site_cannot_call_a_tool(portal, team):
    send = calling("send_letter", to="writer", body="Hi")

    assert rpc(portal, team.lead, "tools/call", send, Host="rebound.test").status_code == 421
    assert rpc(portal, team.lead, "tools/call", send, Origin="http://rebound.test").status_code == 403
    assert team.rest.get("/letters").json()["results"] == []
    assert rpc(portal, team.lead, "ping", path="/mcp/", Origin=portal.url).status_code == 200


def test_the_endpoint_refuses_what_it_does_not_serve(portal, team):
    huge = rpc(portal, team.lead, "tools/call", calling("put_file", name="a", text="a" * 1_100_000))
    assert (huge.status_code, huge.json()["code"]) == (413, "too_large")
    assert rpc(portal, team.lead, "ping", path="/mcp/other").status_code == 404
    for name in ("oauth-protected-resource", "oauth-protected-resource/mcp", "oauth-authorization-server"):
        answer = httpx.get(f"{portal.url}/.well-known/{name}", trust_env=False)
        assert (answer.status_code, answer.headers["content-type"]) == (404, "text/plain")


async def test_a_refusal_keeps_the_code_and_detail_of_the_api(portal, project, team):
    async with mcp_agent(portal, team.lead) as lead:
        refusal = await lead.refused("send_letter", to=f"{project}/wirter", body="Hi")
        assert (
            refusal == portal.client(team.lead).post("/letters", json={"to": f"{project}/wirter", "body": "Hi"}).json()
        )
        assert "is a task" in (await lead.refused("finish_letter", ref="#7"))["detail"]
        assert (await lead.refused("get", ref="../tokens"))["code"] == "invalid"


async def test_a_long_letter_and_a_long_file_are_read_page_by_page(portal, team):
    text = "".join(f'Строка "{number}" 字\n' for number in range(3500))
    file = team.rest.post("/files", files={"file": ("отчёт.txt", text.encode())}).json()
    image = team.rest.post("/files", files={"file": ("a.png", b"\x89PNG\xff")}).json()
    team.rest.post("/letters", json={"to": "lead", "body": text, "attachments": [file["ref"], image["ref"]]})
    async with mcp_agent(portal, team.lead) as lead:

        async def read(ref, offset):
            page = await lead.call("get", ref=ref, offset=offset)
            return page["text"] + (await read(ref, page["next_offset"]) if page["next_offset"] else "")

        [letter] = (await lead.call("claim_letters"))["results"]
        start, mark = letter["body"].split("\n[cut: ")
        assert f'get(ref="{letter["ref"]}", field="body", offset={len(start)})' in mark
        assert start + await read(letter["ref"], len(start)) == text
        assert await read(file["ref"], 0) == text
        assert (await lead.call("get", ref=file["ref"]))["name"] == "отчёт.txt"
        assert "portal files get" in (await lead.call("get", ref=image["ref"]))["note"]


async def test_a_path_is_opened_only_over_stdio_and_inside_the_working_folder(portal, team, tmp_path):
    (folder := tmp_path / "work").mkdir()
    (folder / "plan.bin").write_bytes(b"\0plan")
    (tmp_path / "private").write_text("private")
    (folder / "link").symlink_to(tmp_path / "private")
    async with (
        mcp_agent(portal, team.writer, "stdio", folder=folder) as local,
        mcp_agent(portal, team.writer) as remote,
    ):
        stored = await local.call("put_file", path="plan.bin")
        for path in ("../private", "link", str(tmp_path / "private")):
            assert "outside the working folder" in (await local.refused("put_file", path=path))["detail"]
        assert "portal files put" in (await remote.refused("put_file", path=str(folder / "plan.bin")))["detail"]
        assert "path" not in (await remote.tools())["put_file"].input_schema["properties"]

    assert team.rest.get(f"/files/{stored['id']}").content == b"\0plan"
