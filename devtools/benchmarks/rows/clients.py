import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any
from uuid import uuid4

from devtools.benchmarks.measuring import Caller, Row, benchmark, children, compare, medians, megabytes, timed
from devtools.benchmarks.rows.letters import BODY
from devtools.servers.portal import Portal

REVISIONS = ["2026-07-28", "2025-11-25"]


@benchmark
def mcp(portal: Portal) -> Iterator[Row]:
    portal.project("shop", "lead", "writer")
    token = portal.token("shop/lead")
    plain, keyed, *agents = (Caller(portal, token) for _ in range(2 + len(REVISIONS)))
    # Each letter differs, or the portal would answer an MCP call with the first one.
    letters = ({"to": "writer", "body": f"{BODY}{number}"} for number in count())

    def send_with_key() -> None:
        keyed.headers["Idempotency-Key"] = uuid4().hex
        keyed.post("letters", **next(letters))

    def call(agent: Caller, revision: str) -> None:
        agent.headers |= {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": revision}
        params: dict[str, object] = {"name": "send_letter", "arguments": next(letters)}
        if revision >= "2026":
            agent.headers |= {"Mcp-Method": "tools/call", "Mcp-Name": "send_letter"}
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": revision,
                "io.modelcontextprotocol/clientCapabilities": {},
            }
        result = agent.post("/mcp", jsonrpc="2.0", id=1, method="tools/call", params=params)["result"]
        if result.get("isError") or "repeated" in result["structuredContent"]:
            raise RuntimeError(result)

    web = children(portal)["web"]
    send_with_key()
    before = megabytes(web)
    call(agents[0], REVISIONS[0])
    yield Row("Memory that the first MCP call adds", megabytes(web) - before, unit=" MB")
    rest, rest_with_key, *calls = medians(
        timed(lambda: plain.post("letters", **next(letters))),
        timed(send_with_key),
        *(timed(partial(call, agent, revision)) for agent, revision in zip(agents, REVISIONS, strict=True)),
    )
    for revision, milliseconds in zip(REVISIONS, calls, strict=True):
        yield compare(f"MCP {revision} send / REST with a key", milliseconds, rest_with_key, at_most=1.4)
        yield compare(f"MCP {revision} send / REST without", milliseconds, rest, at_most=1.5)


@benchmark
def whoami(portal: Portal) -> Iterator[Row]:
    portal.project("shop")
    token = portal.token("shop/lead")
    check = [sys.executable, "manage.py", "check"]
    command, django = medians(
        timed(lambda: portal.run("whoami", PORTAL_TOKEN=token).check_returncode()),
        timed(lambda: subprocess.run(check, env=portal.environment, cwd=portal.cwd, capture_output=True, check=True)),
        rounds=10,
    )
    yield compare("portal whoami / manage.py check", command, django, at_most=0.4)


@benchmark
def hook(portal: Portal) -> Iterator[Row]:
    """In a connected folder, as an agent program runs it."""
    portal.project("shop")
    (folder := portal.folder / "shop").mkdir()
    places = {name: str(portal.folder / name) for name in ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")}
    event = json.dumps({"session_id": "one", "hook_event_name": "PreToolUse", "tool_name": "Bash"})

    def run(*arguments: str) -> None:
        options: dict[str, Any] = {"env": portal.environment | places, "cwd": folder, "input": event, "text": True}
        if complaint := subprocess.run(
            [*portal.program, *arguments], capture_output=True, check=True, **options
        ).stderr:
            raise RuntimeError(complaint)

    run("connect", "claude-code", "--url", portal.url, "--token", portal.token("shop/lead"))
    tool, command = medians(
        timed(lambda: run("hook", "tool", "--profile", "claude-code")), timed(lambda: run("whoami")), rounds=40
    )
    yield compare("portal hook tool / portal whoami", tool, command, at_most=1.2)
