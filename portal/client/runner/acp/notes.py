"""Puts a program's stream of pieces together into whole entries of the transcript."""

import asyncio
from dataclasses import dataclass, field

from portal.client.rest import Json
from portal.client.runner.acp import calls
from portal.client.runner.transcript import ENTRY_CHARS, Kind, Transcript, cut

_SPEECH: dict[str, Kind] = {"agent_message_chunk": "message", "agent_thought_chunk": "thought"}
_OPEN_CALLS = 50
# A call's arguments come in pieces, with nothing to mark the last.
_SETTLING_SECONDS = 1.0


@dataclass
class _Call:
    fields: Json = field(default_factory=dict)
    output: str = ""
    is_written: bool = False
    timer: asyncio.TimerHandle | None = None


class Notes:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._calls: dict[str, _Call] = {}
        self._speaking: tuple[Kind, str | None] = ("message", None)
        self._held = ""
        self.last_message = ""

    def take(self, update: Json) -> None:
        name = update.get("sessionUpdate", "")
        if kind := _SPEECH.get(name):
            self._speak(kind, update.get("messageId"), calls.at(update, "content", "text") or "")
        elif name in ("tool_call", "tool_call_update"):
            call = self._merge(update, afresh=name == "tool_call")
            if update.get("status") in ("completed", "failed"):
                self._finish(call, update)
            elif not call.is_written:
                call.timer = asyncio.get_running_loop().call_later(_SETTLING_SECONDS, self._write, call)
        elif name == "plan":
            self._end_speech()
            steps = (f"[{step.get('status')}] {step.get('content')}" for step in update.get("entries", []))
            self._transcript.add("thought", "\n".join(steps))

    def asked_about(self, update: Json) -> Json:
        """The whole call. A request for permission may leave out what the program has said of it before."""
        call = self._merge(update)
        self._write(call)
        return call.fields

    def flush(self) -> None:
        for call in self._calls.values():
            self._write(call)
        self._end_speech()

    def _speak(self, kind: Kind, message: str | None, text: str) -> None:
        if (kind, message) != self._speaking or not self._held:
            self.flush()
        self._speaking = kind, message
        self._held += text
        if len(self._held) > ENTRY_CHARS:
            # Between lines or words where it can, so that a secret stays whole for masking.
            last = len(self._held) - ENTRY_CHARS // 2
            end = self._held.rfind("\n", last) + 1 or self._held.rfind(" ", last) + 1 or len(self._held)
            self._transcript.add(kind, self._held[:end])
            self._held = self._held[end:]

    def _end_speech(self) -> None:
        kind, text, self._held = self._speaking[0], self._held, ""
        if text.strip():
            self._transcript.add(kind, text)
            self.last_message = text.strip() if kind == "message" else self.last_message

    def _merge(self, update: Json, *, afresh: bool = False) -> _Call:
        self._end_speech()
        if afresh and (earlier := self._calls.pop(update["toolCallId"], None)):
            self._write(earlier)
        call = self._calls.setdefault(update["toolCallId"], _Call())
        if len(self._calls) > _OPEN_CALLS:
            self._write(self._calls.pop(next(iter(self._calls))))
        if call.timer:
            call.timer.cancel()
        call.fields = call.fields | update
        if isinstance(output := calls.at(update, "_meta", "terminal_output_delta", "data"), str):
            call.output = cut(call.output + output, 4 * ENTRY_CHARS)
        return call

    def _write(self, call: _Call) -> None:
        if call.timer:
            call.timer.cancel()
        if not call.is_written:
            call.is_written, fields = True, call.fields
            text = calls.diffs_of(fields) or calls.input_of(fields)
            self._transcript.add("tool", text, title=fields.get("title", ""), call=fields["toolCallId"])

    def _finish(self, call: _Call, update: Json) -> None:
        self._write(call)
        self._calls.pop(update["toolCallId"], None)
        text = call.output or calls.text_of(update) or calls.as_text(update.get("rawOutput"))
        title = "Failed" if update["status"] == "failed" else ""
        self._transcript.add("result", text or calls.diffs_of(update), title=title, call=update["toolCallId"])
