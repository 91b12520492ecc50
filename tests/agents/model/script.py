"""What the model does, in terms that suit every program. A script is a generator, and each step runs once:

def script():
    claimed = yield Call("claim_task", wait=0)
    yield Shell("make test")
    yield Call("complete_task", ref=claimed.json["results"][0]["ref"], summary="The tests pass.")
    yield Say("Done.")
"""

import json
import secrets
import threading
from dataclasses import dataclass, field


class Call:
    """Call one of the portal's tools."""

    def __init__(self, tool, /, **arguments):
        self.tool, self.arguments = tool, arguments

    def __repr__(self):
        return f"Call({self.tool!r}, {self.arguments})"


@dataclass
class Shell:
    """Run a command with the program's own shell tool. Codex asks only about one that is to leave its sandbox."""

    command: str
    unsandboxed: bool = False


@dataclass
class Write:
    """Make a file with the program's own edit tool."""

    path: str
    line: str


@dataclass
class Delegate:
    """Have one of Claude Code's subagents play the conversation that has this prompt."""

    prompt: str


@dataclass
class Say:
    """End the turn. The script goes on only if the program does, for a stop hook or another prompt."""

    text: str


@dataclass
class Heard:
    """What followed a step: its `result`, and as `text` that and all else that the program added."""

    result: str = ""
    text: str = ""

    @property
    def json(self):
        """The object in the result. Programs wrap it in words of their own."""
        try:
            return json.JSONDecoder().raw_decode(self.result, self.result.index("{"))[0]
        except ValueError:
            raise AssertionError(f"The result holds no JSON: {self.result}") from None


@dataclass
class Turn:
    """One item of a request's history. `text` of the model's own tool call is the call's id."""

    kind: str  # "model", "result" or "other"
    text: str


@dataclass
class Request:
    turns: list[Turn]
    tools: list[str]

    @property
    def told(self):
        return "\n".join(turn.text for turn in self.turns if turn.kind != "model")

    def after(self, mark):
        """What follows the model's last turn, if that turn holds the mark."""
        own = [place for place, turn in enumerate(self.turns) if turn.kind == "model"]
        if not own or mark not in self.turns[own[-1]].text:
            return None
        news = self.turns[own[-1] + 1 :]
        result = "\n".join(turn.text for turn in news if turn.kind == "result")
        return Heard(result, "\n".join(turn.text for turn in news))


@dataclass
class Conversation:
    """One playing of a script. A request belongs to it if it holds `prompt`."""

    script: object
    prompt: str = field(default_factory=lambda: f"Do your work. (Job {secrets.token_hex(4)})")
    requests: list[Request] = field(default_factory=list)
    heard: list[Heard] = field(default_factory=list)
    error: BaseException | None = None
    step: Call | Shell | Say | None = None
    step_id: str = ""
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def opening(self):
        """All that the model was told before its first step."""
        return self.requests[0].told

    @property
    def told(self):
        return self.requests[-1].told

    def answer(self, request):
        """The next step if the request shows that the last was taken. Else it is a retry, and gets the same step."""
        with self._lock:
            self.requests.append(request)
            if self.step is None:
                self._advance(None)
            elif heard := request.after(self.step.text if isinstance(self.step, Say) else self.step_id):
                self.heard.append(heard)
                self._advance(heard)
            return self.step, self.step_id

    def _advance(self, heard):
        self.step_id = f"call_{secrets.token_hex(8)}"
        try:
            self.step = self.script.send(heard)
        except StopIteration:
            self.step = Say("That is all.")
        except BaseException as error:  # Kept for the thread that started the program.
            self.error, self.step = error, Say("The script failed.")
