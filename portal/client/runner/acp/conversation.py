"""One run's conversation with a program: start it, open a session in a mode that asks, and take turns."""

import asyncio
import logging
import shutil
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

import acp
from acp import schema
from pydantic import BaseModel, ValidationError

from portal.client.connect.entries import portal_command
from portal.client.rest import Json
from portal.client.runner.acp import calls, failures, known
from portal.client.runner.acp.notes import Notes
from portal.client.runner.acp.permissions import SERVER, Gate
from portal.client.runner.acp.pipes import Pipes
from portal.client.runner.acp.spending import Spending
from portal.client.runner.agents import AgentFailed, Job, Outcome
from portal.client.runner.processes import guarded
from portal.client.runner.scripts import last_lines, read_lines
from portal.client.runner.transcript import ENTRY_CHARS

# After `session/cancel`, for the program to stop its tools and say what it spent.
_CANCEL_SECONDS = 0.4
_EXIT_SECONDS = 2
_MOST_TURNS = 30
_CUT_SHORT = {
    "max_tokens": "The model's answer reached its limit of tokens.",
    "max_turn_requests": "The program reached its limit of requests for one turn.",
    "refusal": "The model refused to go on.",
    "cancelled": "The program cancelled its own turn.",
}

# The SDK logs what it cannot read, which would put an agent's text on the runner's terminal.
logging.getLogger("acp").addHandler(logging.NullHandler())


async def converse(job: Job, command: Sequence[str], program: known.Program | None) -> None:
    complaints = ""

    def complain(text: str) -> None:
        nonlocal complaints
        complaints = (complaints + text)[-ENTRY_CHARS:]

    async with guarded(
        command, folder=job.folder, environment=job.environment, stderr=asyncio.subprocess.PIPE
    ) as process:
        assert process.stdin
        assert process.stdout
        assert process.stderr
        listening = asyncio.create_task(read_lines(process.stderr, complain, heard=lambda: None))
        conversation = Conversation(job, Pipes(job, process.stdin, process.stdout), command, program)
        try:
            await conversation.hold()
        except ConnectionError:
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(process.wait(), listening), _EXIT_SECONDS)
            how = "closed its output" if process.returncode is None else f"ended with status {process.returncode}"
            message = f"The program {how} before its turn was over.\n{last_lines(complaints)}"
            raise AgentFailed(message.strip(), conversation.failing) from None
        except AgentFailed as failure:
            raise AgentFailed(f"{failure}\n{last_lines(complaints)}".strip(), failure.outcome) from None
        finally:
            listening.cancel()
            await conversation.close()


class Conversation:
    """The SDK calls `session_update` and `request_permission`."""

    def __init__(self, job: Job, pipes: Pipes, command: Sequence[str], program: known.Program | None) -> None:
        self._job = job
        self._program = program or known.Program()
        self._notes = Notes(job.transcript)
        self._gate = Gate(job, command)
        self._spending = Spending(job.usage, job.session)
        self._turn: asyncio.Task[schema.PromptResponse] | None = None
        self._broken: asyncio.Future[AgentFailed] = asyncio.get_running_loop().create_future()
        self._turn_went_wrong = False
        self._mode_is_a_setting = False
        self._agent = acp.connect_to_agent(cast(acp.Client, self), pipes)

    @property
    def failing(self) -> Outcome:
        """An agent that never got its prompt is no fault of the work."""
        return "failed" if self._turn else "not_started"

    async def hold(self) -> None:
        try:
            async with asyncio.timeout(self._job.limits.startup):
                await self._open()
            await self._take_turns()
        except TimeoutError:
            message = f"The program did not start in {self._job.limits.startup:g} s. If that is usual, raise --startup."
            raise AgentFailed(message, "not_started") from None
        except acp.RequestError as error:
            raise failures.of_error(error, self.failing) from None
        except ValidationError as error:
            raise AgentFailed(f"The program's {error.title} does not follow the protocol.", self.failing) from None

    async def close(self) -> None:
        if self._turn and not self._turn.done():
            self._gate.interrupts = True
            with suppress(TimeoutError, ConnectionError, acp.RequestError, ValidationError):
                async with asyncio.timeout(_CANCEL_SECONDS):
                    await self._agent.cancel(session_id=self._spending.session)
                    await self._turn
            self._turn.cancel()
        self._notes.flush()
        await self._agent.close()

    async def session_update(self, update: BaseModel, **_: Any) -> None:
        if not self._turn:
            return  # A session that is loaded replays its history.
        fields = _fields(update)
        self._notes.take(fields)
        if isinstance(update, schema.UsageUpdate) and update.cost:
            self._spending.note_cost(update.cost.amount, update.cost.currency)
        mode = (_modes_in_settings(fields) if self._mode_is_a_setting else {}).get("currentModeId")
        if known.asks_nobody(mode := mode or fields.get("currentModeId", "")) and not self._broken.done():
            self._broken.set_result(AgentFailed(f"The program went into its mode `{mode}`, in which it asks nobody."))
        # Codex gives most errors as a message, and then ends the turn as if all were well.
        if calls.at(fields, "_meta", "codex", "threadStatus", "type") == "systemError":
            self._turn_went_wrong = True

    async def request_permission(
        self, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        """Never an option that lasts: the portal must see each call."""
        call = self._notes.asked_about(_fields(tool_call))
        choices = {option.kind: option.option_id for option in reversed(options)}
        if "allow_once" not in choices:
            self._job.transcript.add("note", "Refused, since the program offered no way to allow it only once.")
        allowed = "allow_once" in choices and await self._gate.allows(call, self._program)
        if not allowed and self._gate.interrupts and not self._program.forgets_a_cancelled_turn:
            await self._agent.cancel(session_id=self._spending.session)
        if (choice := choices.get("allow_once" if allowed else "reject_once")) is None:
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(outcome="selected", option_id=choice))

    async def _open(self) -> None:
        greeting = await self._agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        if greeting.protocol_version != acp.PROTOCOL_VERSION:
            versions = f"version {greeting.protocol_version} of the protocol, and the runner {acp.PROTOCOL_VERSION}"
            raise AgentFailed(f"The program speaks {versions}.", "not_started")
        if not self._program.command and greeting.agent_info:
            self._program = known.recognised(greeting.agent_info.name)
        place: Json = {"cwd": str(self._job.folder), "mcp_servers": [_portal_server(self._job, self._program)]}
        session, opened = self._spending.session, None
        if session and greeting.agent_capabilities and greeting.agent_capabilities.load_session:
            with suppress(acp.RequestError):
                opened = _fields(await self._agent.load_session(session_id=session, **place))
        if opened is None:
            if session:
                self._job.transcript.add("note", "The earlier conversation could not be resumed, so this is a new one.")
            opened = _fields(await self._agent.new_session(**place))
            session = opened["sessionId"]
        self._spending.begin(session)
        self._mode_is_a_setting = "modes" not in opened
        await self._make_it_ask(_modes_in_settings(opened) if self._mode_is_a_setting else opened["modes"])

    async def _make_it_ask(self, modes: Json) -> None:
        current = modes.get("currentModeId", "")
        wanted = self._program.mode or ("default" if known.asks_nobody(current) else None)
        if wanted is None:
            return
        if wanted not in [mode["id"] for mode in modes.get("availableModes", [])]:
            message = (
                f"The program has no mode `{wanted}`, so it might act without asking. Check its version and setup."
            )
            raise AgentFailed(message, "not_started")
        session = self._spending.session
        if self._mode_is_a_setting:
            await self._agent.set_config_option(session_id=session, config_id=modes["setting"], value=wanted)
        else:
            await self._agent.set_session_mode(session_id=session, mode_id=wanted)

    async def _take_turns(self) -> None:
        prompt: str | None = self._job.prompt
        reminded = False
        for _ in range(_MOST_TURNS):
            assert prompt
            ending = await self._take_turn(prompt)
            # Codex ends its turn at a refusal. The others go on, unless the gate interrupts them.
            stopped_by_us = self._gate.interrupts or (self._gate.refused and ending == "cancelled")
            if ending in _CUT_SHORT and not stopped_by_us:
                raise AgentFailed(_CUT_SHORT[ending])
            prompt = self._gate.next_turn(cut_short=stopped_by_us)
            if not (prompt or reminded):
                prompt, reminded = await self._job.reminder(), True
            if not prompt:
                return
        raise AgentFailed(f"The agent was still asking for what is refused after {_MOST_TURNS} turns.")

    async def _take_turn(self, prompt: str) -> str:
        self._job.transcript.add("prompt", prompt)
        self._turn_went_wrong = False
        # A task of its own, so that it outlives a stop for long enough to hear what was spent.
        self._turn = asyncio.create_task(self._prompt(prompt))
        ends: list[asyncio.Future[Any]] = [self._turn, self._broken]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        if self._broken.done():
            raise self._broken.result()
        self._notes.flush()
        ending = self._turn.result().stop_reason
        if self._turn_went_wrong:
            raise failures.of_words(self._notes.last_message)
        return ending

    async def _prompt(self, text: str) -> schema.PromptResponse:
        block = schema.TextContentBlock(type="text", text=text)
        try:
            answer = await self._agent.prompt(session_id=self._spending.session, prompt=[block])
        except acp.RequestError:
            if not self._gate.interrupts:
                raise
            return schema.PromptResponse(stop_reason="cancelled")  # Some programs answer a cancel with an error.
        if answer.usage:
            self._spending.add_tokens(answer.usage.total_tokens)
        return answer


def _modes_in_settings(fields: Json) -> Json:
    """The protocol's other way to give modes, in the shape of its first. Choices may come in groups."""
    for setting in fields.get("configOptions", []):
        if setting.get("category") == "mode" and setting["type"] == "select":
            modes = [{"id": one["value"]} for group in setting["options"] for one in group.get("options", [group])]
            return {"setting": setting["id"], "currentModeId": setting["currentValue"], "availableModes": modes}
    return {}


def _portal_server(job: Job, program: known.Program) -> schema.McpServerStdio:
    """It takes the place of the folder's own. Codex keeps that one, which `portal connect` lets see the same token."""
    command, *arguments = portal_command()
    ours = {name: value for name, value in job.environment.items() if name.startswith("PORTAL_")}
    if program.shows_server_variables:
        del ours["PORTAL_TOKEN"]
    return schema.McpServerStdio(
        name=SERVER,
        command=shutil.which(command) or command,
        args=[*arguments, "mcp"],
        env=[schema.EnvVariable(name=name, value=value) for name, value in ours.items()],
    )


def _fields(model: BaseModel | None) -> Json:
    return model.model_dump(by_alias=True, exclude_none=True) if model else {}
