"""What each agent program sends a hook, and how it wants the answer."""

import json
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from portal.client.rest import Json

_GEMINI_EVENTS = ("BeforeTool", "BeforeAgent", "AfterAgent")
# Claude Code's, then Gemini CLI's.
_EDIT_TOOLS = ("Edit", "MultiEdit", "NotebookEdit", "Write", "replace", "write_file")
# Codex takes a patch through a tool of its own, or as a command in its shell.
_PATCHED = r"(?m)^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"


@dataclass(frozen=True)
class Event:
    # The client's name. None for a hook that the first release wrote, which does not say.
    program: str | None
    fields: Json

    @classmethod
    def read(cls, program: str | None) -> Self:
        fields: Json = {}
        with suppress(ValueError, TypeError, RecursionError):
            fields = {} if sys.stdin.isatty() else dict(json.load(sys.stdin.buffer))
        # Cursor also runs the hooks in Claude Code's settings, and must not take its role by that.
        if program in (None, "claude-code") and ("cursor_version" in fields or "CURSOR_PROJECT_DIR" in os.environ):
            program = "cursor"
        elif program is None and fields.get("hook_event_name") in _GEMINI_EVENTS:
            program = "gemini"
        return cls(program, fields)

    @property
    def session(self) -> str:
        return str(self.fields.get("session_id") or self.fields.get("conversation_id") or "")

    @property
    def folder(self) -> Path:
        """Where the session began. The agent's shell may have gone elsewhere since."""
        variable = {"codex": "", "cursor": "CURSOR_PROJECT_DIR", "gemini": "GEMINI_PROJECT_DIR"}
        return Path(os.environ.get(variable.get(self.program or "", "CLAUDE_PROJECT_DIR")) or Path.cwd())

    @property
    def hears_beside_a_call(self) -> bool:
        """Before a tool call, Gemini CLI passes on nothing but the reason for a refusal."""
        return self.program != "gemini"

    @property
    def edited(self) -> list[Path]:
        """The files that the call would write, move or delete."""
        tool, given = self.fields.get("tool_name"), self.fields.get("tool_input")
        given = given if isinstance(given, dict) else {"command": given}
        patch = str(given.get("command") or given.get("input") or "")
        names = []
        if tool in _EDIT_TOOLS:
            names = [given.get(key) for key in ("file_path", "notebook_path")]
        elif tool == "apply_patch" or (self.program == "codex" and tool == "Bash" and "apply_patch" in patch):
            names = [name.strip() for name in re.findall(_PATCHED, patch)]
        cwd = self.fields.get("cwd")
        return [self.folder / str(cwd or "") / os.path.expanduser(name) for name in names if isinstance(name, str)]  # noqa: PTH111

    def calls_a_tool_of(self, servers: set[str]) -> bool:
        name, origin = str(self.fields.get("tool_name")), self.fields.get("mcp_context")
        if isinstance(origin, dict):
            return str(origin.get("server_name")) in servers
        if name.startswith("mcp__"):
            return name.removeprefix("mcp__").rpartition("__")[0] in servers
        # Claude Code loads a server's tools with ToolSearch.
        return name == "ToolSearch" or name.startswith(tuple(f"mcp_{server}_" for server in servers))

    def context(self, event_name: str, text: str) -> str:
        """Text for the model, at the start of a session or a turn."""
        if self.program != "gemini":
            return text
        event_name = "BeforeAgent" if event_name == "UserPromptSubmit" else event_name
        return json.dumps({"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}})

    def beside_the_call(self, text: str) -> str:
        """It gives no decision, so that the program's own permissions still apply."""
        return json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": text}})

    def refusal(self, reason: str) -> str:
        if self.program == "gemini":
            return json.dumps({"decision": "deny", "reason": reason})
        verdict = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
        return json.dumps({"hookSpecificOutput": verdict})

    def going_on(self, reason: str) -> str:
        return json.dumps({"decision": "block", "reason": reason})
