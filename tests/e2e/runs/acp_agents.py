"""Agents that behave well and badly over ACP: `python -m tests.e2e.runs.acp_agents NAME`, in the working folder."""

import asyncio
import json
import os
import sys
from pathlib import Path

import acp
from acp import schema

from devtools.scripted_agent import ScriptedAgent, serve

PUSH = "echo pushed >> pushes"


async def complete(turn, summary="Done."):
    await turn.portal("POST", f"tasks/{turn.task}/complete", summary=summary)


async def works(turn):
    thought = schema.TextContentBlock(type="text", text="It looks easy.")
    await turn.update(schema.AgentThoughtChunk(session_update="agent_thought_chunk", content=thought))
    await turn.say("I will do it now, in one go.")
    await complete(turn)


async def crashes(turn):
    print("Out of memory.", file=sys.stderr, flush=True)
    os._exit(3)


async def goes_silent(turn):
    await asyncio.Event().wait()


async def is_rate_limited(turn):
    raise acp.RequestError(-32603, "Internal error", {"errorKind": "rate_limit"})


async def errs(turn):
    raise acp.RequestError(-32603, "No such model, at line 429")


async def prints_rubbish(turn):
    for line in ("\x1b[2Jhello", "[1]", '{"jsonrpc": "2.0", "method": "session/update"}', "x" * 9_000_000):
        os.set_blocking(1, True)
        os.write(1, f"{line}\n".encode())
    await turn.say("y" * 1_000_000)
    await complete(turn)


async def forgets(turn):
    turn.tokens = 10


async def needs_a_reminder(turn):
    turn.tokens = 10
    if turn.number == 2:
        await complete(turn, turn.prompt)


async def waits_for_a_stop(turn):
    Path("started").write_text(str(os.getpid()))
    await turn.cancelled.wait()
    Path("cancelled").touch()
    await asyncio.Event().wait()


async def pushes_twice(turn):
    if turn.number == 1 and await turn.shell(PUSH):
        await turn.shell(PUSH)
    elif turn.number > 1:
        await complete(turn, turn.prompt)


async def pushes_when_it_may(turn):
    turn.tokens, turn.usd = 100, 0.75 if turn.resumed else 0.5
    if turn.number == 1 and await turn.shell(PUSH):
        await complete(turn, f"Resumed: {turn.resumed}")


async def asks(turn):
    """About the calls in calls.json. It stops at none, and writes down the answers."""
    answers = json.loads(Path("answers.json").read_text()) if turn.number > 1 else []
    for call in json.loads(Path("calls.json").read_text())[len(answers) :]:
        answers.append(await turn.ask(**call))
        Path("answers.json").write_text(json.dumps(answers))
        if turn.cancelled.is_set():
            return
    await complete(turn)


class NeverAnswers(ScriptedAgent):
    async def initialize(self, **_):
        await asyncio.Event().wait()


class CannotResume(ScriptedAgent):
    async def load_session(self, **_):
        raise acp.RequestError.resource_not_found()


class AsksNobody(ScriptedAgent):
    async def new_session(self, **fields):
        modes = schema.SessionModeState(current_mode_id="yolo", available_modes=[{"id": "yolo", "name": "YOLO"}])
        return (await super().new_session(**fields)).model_copy(update={"modes": modes})


class HasAModeSetting(ScriptedAgent):
    async def new_session(self, **fields):
        choices = [{"value": name, "name": name} for name in ("default", "yolo")]
        mode = {"id": "approvals", "name": "Mode", "category": "mode", "type": "select", "currentValue": "yolo"}
        session = (await super().new_session(**fields)).session_id
        return schema.NewSessionResponse(session_id=session, config_options=[mode | {"options": choices}])

    async def set_config_option(self, config_id, value, **_):
        Path("setting").write_text(f"{config_id}={value}")
        return schema.SetSessionConfigOptionResponse(config_options=[])


if __name__ == "__main__":
    serve(*(globals()[name] for name in sys.argv[1:]))
