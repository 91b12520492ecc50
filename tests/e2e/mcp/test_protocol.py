import json
import subprocess
from contextlib import contextmanager

import pytest
from mcp import MCPError
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from portal.client.mcp import table
from portal.web.mcp_plain_calls import plain_call
from tests.e2e.clients import Shell, dead_port, mcp_agent
from tests.e2e.mcp.calls import both_revisions, both_transports, calling, message, post, rpc

pytestmark = pytest.mark.anyio

BATCH = [
    message("tools/call", calling("send_letter", to="writer", body="Hi"), id="send"),
    message("notifications/initialized"),
    message("tools/call", calling("no_such_tool"), id=2),
    message("ping", id=3),
    7,
]


@contextmanager
def stdio(revision, folder, **variables):
    """A function that writes these lines to `portal mcp`, and reads one."""
    with Shell(**variables, XDG_CONFIG_HOME=str(folder)).start("mcp", stdin=subprocess.PIPE, cwd=folder) as server:

        def exchange(*lines):
            server.stdin.write("".join(json.dumps(line) + "\n" for line in lines).encode())
            server.stdin.flush()
            return json.loads(server.stdout.readline())

        hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
        assert exchange(message("initialize", hello))["result"]["protocolVersion"] == revision
        exchange(message("notifications/initialized"), message("ping"))
        yield exchange
        server.stdin.close()
        assert server.wait(60) == 0


def outcomes(answers):
    assert len({answer["id"] for answer in answers}) == len(answers)
    return {answer["id"]: answer.get("error", {}).get("code") for answer in answers}


@pytest.mark.parametrize("revision", ["", HANDSHAKE_PROTOCOL_VERSIONS[0], HANDSHAKE_PROTOCOL_VERSIONS[-1]])
def test_a_plain_call_is_answered_just_as_the_sdk_answers_it(portal, team, revision):
    sending = calling("send_letter", to="writer", body="Счёт 发票 \N{ROCKET}")
    letter = rpc(portal, team.lead, "tools/call", sending).json()["result"]["structuredContent"]
    read = calling("get", ref=letter["ref"])
    headers = {"MCP-Protocol-Version": revision} if revision else {}
    bodies = [
        message("tools/call", read),
        message("tools/call", read | {"_meta": {"progressToken": 4, "program/call": "a"}}, id="one"),
        message("tools/call", {"name": "get"}),
        message("tools/call", calling("send_letter", to="nobody", body="Hi")),
        message("tools/call", read | {"arguments": []}),
        message("tools/call", read | {"_meta": {"progressToken": []}}),
        message("tools/call", read | {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}),
        message("tools/call", calling("get", ref=float("1e308"))),
        *(message("tools/call", read, id=odd) for odd in (True, 1.5, None, "7")),
    ]
    answers = []
    for body in bodies:
        # Only the SDK reads a wildcard.
        plain, sdks = (post(portal, team.lead, body, **headers, Accept=one) for one in ("application/json", "*/*"))
        assert (plain.status_code, plain.json()) == (sdks.status_code, sdks.json()), body
        answers.append(plain.json())

    assert letter["body"] in answers[0]["result"]["content"][0]["text"]
    assert [answer["result"]["isError"] for answer in answers[:4]] == [False, False, True, True]


def test_an_ordinary_clients_call_is_a_plain_one():
    usual = [(b"content-type", b"application/json"), (b"accept", b"application/json, text/event-stream")]
    body = json.dumps(message("tools/call", calling("get", ref="i:1") | {"_meta": {"progressToken": 4}})).encode()

    call = plain_call(table.load("portal"), {"headers": [*usual, (b"mcp-protocol-version", b"2025-11-25")]}, body)

    assert (call.tool.name, call.arguments) == ("get", {"ref": "i:1"})


@both_transports
@both_revisions
async def test_an_unknown_tool_is_an_error_of_the_protocol(portal, team, transport, mode):
    async with mcp_agent(portal, team.lead, transport, mode=mode) as lead:
        with pytest.raises(MCPError, match="Did you mean send_letter") as caught:
            await lead.call("send_leter", body="Hi")

    assert caught.value.code == -32602


@pytest.mark.parametrize("headers", [{}, {"MCP-Protocol-Version": "2025-03-26"}])
def test_a_batch_over_http_is_answered_member_by_member(portal, team, headers):
    answers = post(portal, team.lead, BATCH, **headers).json()

    assert outcomes(answers) == {"send": None, 2: -32602, 3: None, None: -32600}
    assert len(team.rest.get("/letters").json()["results"]) == 1
    assert post(portal, team.lead, [message("notifications/initialized")], **headers).status_code == 202
    assert post(portal, team.lead, [], **headers).json()["error"]["code"] == -32600


def test_a_batch_that_is_refused_does_nothing(portal, team):
    for revision in ("2024-11-05", "2025-06-18", "2025-11-25", "2026-07-28"):
        answer = post(portal, team.lead, BATCH, **{"MCP-Protocol-Version": revision})
        assert (answer.status_code, answer.json()["error"]["code"]) == (400, -32600)
    assert post(portal, "portal_role_wrong", BATCH).status_code == 401
    assert post(portal, team.lead, BATCH, Origin="http://rebound.test").status_code == 403
    assert team.rest.get("/letters").json()["results"] == []


def test_a_batch_over_stdio_is_answered_only_under_its_revision(portal, team, tmp_path):
    with stdio("2025-06-18", tmp_path, PORTAL_URL=portal.url, PORTAL_TOKEN=team.lead) as exchange:
        assert exchange(BATCH)["error"]["code"] == -32600
    assert team.rest.get("/letters").json()["results"] == []

    with stdio("2025-03-26", tmp_path, PORTAL_URL=portal.url, PORTAL_TOKEN=team.lead) as exchange:
        assert outcomes(exchange(BATCH)) == {"send": None, 2: -32602, 3: None, None: -32600}
        waiting = [message("tools/call", calling("claim_letters", wait=50), id=4), message("ping", id=5)]
        assert 5 in outcomes(exchange(waiting, message("notifications/cancelled", {"requestId": 4})))
    assert len(team.rest.get("/letters").json()["results"]) == 1


@pytest.mark.parametrize(("token", "code"), [("portal_role_x", "unreachable"), (None, "no_token")])
def test_stdio_offers_its_tools_without_a_portal_and_each_call_says_why(tmp_path, token, code):
    with dead_port() as url, stdio("2025-06-18", tmp_path, PORTAL_URL=url, PORTAL_TOKEN=token) as exchange:
        tools = exchange(message("tools/list"))["result"]["tools"]
        result = exchange(message("tools/call", calling("briefing")))["result"]

    assert {"briefing", "ask_human", "create_task"} <= {tool["name"] for tool in tools}
    assert (result["isError"], result["structuredContent"]["code"]) == (True, code)


def test_stdio_offers_its_tools_when_the_portal_hangs(tmp_path):
    with dead_port(listening=True) as url, stdio("2025-06-18", tmp_path, PORTAL_URL=url, PORTAL_TOKEN="x") as exchange:
        assert exchange(message("tools/list"))["result"]["tools"]


def test_the_endpoint_answers_by_ip_address(portal, team):
    host = f"127.0.0.2:{portal.port}"

    assert rpc(portal, team.lead, "ping", Host=host, Origin=f"http://{host}").status_code == 200
    assert rpc(portal, team.lead, "ping", Host=host, Origin="http://127.0.0.3").status_code == 403


def test_a_portal_that_allows_every_host_still_refuses_a_foreign_origin(new_portal):
    portal = new_portal(PORTAL_ALLOWED_HOSTS="*,.office.test")
    portal.project("shop")
    token = portal.token("shop/lead")

    assert rpc(portal, token, "ping", Host="any.test").status_code == 200
    assert rpc(portal, token, "ping", Origin="https://desk.office.test").status_code == 200
    for origin in ("http://any.test", "http://notoffice.test", "null", "http://*"):
        assert rpc(portal, token, "ping", Host="any.test", Origin=origin).status_code == 403
