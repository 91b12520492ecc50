"""An agent with no model that speaks the Agent Client Protocol, for `portal run --acp "python yours.py"`.

async def play(turn):
    await turn.say("The tests pass. I'll push.")
    if await turn.shell("git push"):
        await turn.portal("POST", f"tasks/{turn.task}/complete", summary="Pushed.")

serve(play)
"""

import asyncio
import json
import os
import subprocess
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, cast
from uuid import uuid4

import acp
import httpx
from acp import schema

_OPTIONS = [
    schema.PermissionOption(option_id="always", name="Always", kind="allow_always"),
    schema.PermissionOption(option_id="once", name="Once", kind="allow_once"),
    schema.PermissionOption(option_id="no", name="No", kind="reject_once"),
]


@dataclass(kw_only=True)
class Turn:
    """One prompt. Set `tokens` to what the turn spent, and `usd` to what the conversation has cost so far."""

    prompt: str
    # 1 for the run's own prompt. Feedback and reminders come as later turns.
    number: int
    resumed: bool
    session: str
    client: acp.Client
    # The variables that the runner gave for the portal's MCP server.
    variables: dict[str, str]
    cancelled: asyncio.Event
    tokens: int | None = None
    usd: float | None = None

    @property
    def task(self) -> str | None:
        return os.environ.get("PORTAL_TASK")

    async def say(self, text: str) -> None:
        """In pieces, as a model does."""
        for start in range(0, len(text), size := max(7, len(text) // 20)):
            await self.update(_saying(text[start : start + size]))

    async def portal(self, method: str, path: str, /, **fields: Any) -> Any:
        """A request with the run's token, shown as a tool call. A refusal raises."""
        call = uuid4().hex
        await self._start(call, f"{method} {path}", rawInput=fields)
        async with httpx.AsyncClient(trust_env=False, timeout=90) as http:
            answer = await http.request(
                method,
                f"{self.variables['PORTAL_URL']}/api/v1/{path}",
                headers={"Authorization": f"Bearer {self.variables['PORTAL_TOKEN']}"},
                params=fields if method == "GET" else None,
                json=None if method == "GET" else fields,
            )
        await self._finish(call, answer.text, well=answer.is_success)
        return answer.raise_for_status().json()

    async def shell(self, command: str, *, pretend: str | None = None) -> bool:
        """Ask, and run the command if it is allowed. With `pretend`, that is its output and nothing runs."""
        call = uuid4().hex
        await self._start(call, command, kind="execute", rawInput={"command": command})
        if not await self.ask(toolCallId=call, title=command, kind="execute", rawInput={"command": command}):
            await self._finish(call, "Refused.", well=False)
            return False
        if pretend is None:
            _, pretend = await asyncio.to_thread(subprocess.getstatusoutput, f"exec </dev/null; {command}")
        await self._finish(call, pretend, well=True)
        return True

    async def ask(self, **call: Any) -> bool:
        """Ask about any tool call, in the protocol's own fields."""
        about = schema.ToolCallUpdate.model_validate({"toolCallId": uuid4().hex} | call)
        answer = await self.client.request_permission(session_id=self.session, tool_call=about, options=_OPTIONS)
        chosen = getattr(answer.outcome, "option_id", "no")
        if chosen == "always":
            raise RuntimeError("The runner allowed it for good, so the portal would not see the next call.")
        return chosen == "once"

    async def update(self, update: Any) -> None:
        await self.client.session_update(session_id=self.session, update=update)

    async def _start(self, call: str, title: str, **fields: Any) -> None:
        fields |= {"sessionUpdate": "tool_call", "toolCallId": call, "title": title}
        await self.update(schema.ToolCallStart.model_validate(fields))

    async def _finish(self, call: str, text: str, *, well: bool) -> None:
        result = schema.ContentToolCallContent(type="content", content=schema.TextContentBlock(type="text", text=text))
        await self.update(
            schema.ToolCallProgress(
                session_update="tool_call_update",
                tool_call_id=call,
                status="completed" if well else "failed",
                content=[result],
            )
        )


def _saying(text: str) -> schema.AgentMessageChunk:
    content = schema.TextContentBlock(type="text", text=text)
    return schema.AgentMessageChunk(session_update="agent_message_chunk", content=content)


Play = Callable[[Turn], Awaitable[None]]


class ScriptedAgent:
    """It takes up any conversation that it is asked to, and replays one line of it."""

    def __init__(self, play: Play) -> None:
        self._play = play
        self._turns = 0
        self._resumed = False
        self._cancelled = asyncio.Event()

    def on_connect(self, client: acp.Client) -> None:
        self._client = client

    async def initialize(self, **_: Any) -> schema.InitializeResponse:
        able = schema.AgentCapabilities(load_session=True)
        return schema.InitializeResponse(protocol_version=acp.PROTOCOL_VERSION, agent_capabilities=able)

    async def new_session(self, mcp_servers: list[schema.McpServerStdio], **_: Any) -> schema.NewSessionResponse:
        self._variables = {variable.name: variable.value for variable in mcp_servers[0].env}
        return schema.NewSessionResponse(session_id=uuid4().hex)

    async def load_session(self, session_id: str, mcp_servers: list[schema.McpServerStdio], **_: Any) -> None:
        await self.new_session(mcp_servers)
        self._resumed = True
        await self._client.session_update(session_id=session_id, update=_saying("Said earlier."))

    async def prompt(self, session_id: str, prompt: list[schema.TextContentBlock], **_: Any) -> schema.PromptResponse:
        self._turns += 1
        self._cancelled.clear()
        turn = Turn(
            prompt=prompt[0].text,
            number=self._turns,
            resumed=self._resumed,
            session=session_id,
            client=self._client,
            variables=self._variables,
            cancelled=self._cancelled,
        )
        try:
            await self._play(turn)
        except httpx.HTTPStatusError as refusal:
            raise acp.RequestError(-32603, f"The portal refused: {json.dumps(refusal.response.text)}") from None
        if turn.usd is not None:
            cost = schema.Cost(amount=turn.usd, currency="USD")
            await turn.update(schema.UsageUpdate(session_update="usage_update", used=9999, size=200_000, cost=cost))
        spent = turn.tokens
        usage = None if spent is None else schema.Usage(total_tokens=spent, input_tokens=spent, output_tokens=0)
        return schema.PromptResponse(stop_reason="cancelled" if self._cancelled.is_set() else "end_turn", usage=usage)

    async def cancel(self, **_: Any) -> None:
        self._cancelled.set()


def serve(play: Play, agent: type[ScriptedAgent] = ScriptedAgent) -> None:
    asyncio.run(acp.run_agent(cast(acp.Agent, agent(play))))
