"""Reads a tool call, given in the protocol's own fields: whose tool it is, and what exactly it would do."""

import difflib
import json
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

from portal.client.rest import Json
from portal.client.runner.acp.known import Program

_GEMINI_FOLDER = re.compile(r"\[in (.*?)\]( \(.*\))?( \[background\])?", re.DOTALL)
# The inputs that, beside `command` and `cwd`, do not change what runs. Variables, a shell or standard input would.
_REMARKS = {"description", "justification", "reason", "run_in_background", "timeout", "timeout_ms"}


def at(value: Any, *keys: str) -> Any:
    """What lies under those keys, or None. A program may put anything in `_meta` and `rawInput`."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def server_of(call: Json, program: Program) -> Any:
    """The MCP server that has the tool, read only from fields that the model cannot write."""
    if program.input_names_the_server:
        return None if at(call, "rawInput", "command") else at(call, "rawInput", "server")
    meta = call.get("_meta")
    return at(meta, "claudeCode", "mcpServer", "name") or at(meta, "gemini-cli", "mcp", "server_name")


def question_about(call: Json, program: Program, folder: Path) -> Json:
    """The fields of a request for permission. Only a sure command goes as one, since standing permissions match it."""
    if command := _command(call, program):
        return {"kind": "command", "command": command, "folder": str(folder / _where(call, program))}
    server = server_of(call, program)
    whole = call.get("title") or call.get("kind") or "A tool"
    whole = f"{server}: {whole}" if server else whole
    title = " ".join(whole.split())[:150] or "A tool"
    parts = [whole if whole != title else "", diffs_of(call), input_of(call), text_of(call)]
    parts += [path for path in paths_of(call) if not any(path in part for part in parts)]
    return {"kind": "tool", "title": title, "details": "\n\n".join(filter(None, parts)), "folder": str(folder)}


def paths_of(call: Json) -> list[str]:
    """Every file that the call names, in any of the places for it."""
    named = [item.get("path") for item in (*call.get("locations", []), *call.get("content", []))]
    named += [at(call, "rawInput", key) for key in ("file_path", "notebook_path", "path")]
    return list(dict.fromkeys(path for path in named if isinstance(path, str)))


def input_of(call: Json) -> str:
    return as_text(call.get("rawInput"))


def text_of(call: Json) -> str:
    return "\n".join(filter(None, (at(item, "content", "text") for item in call.get("content", []))))


def diffs_of(call: Json) -> str:
    return "\n".join(_diff(item) for item in call.get("content", []) if item.get("type") == "diff")


def as_text(value: Any) -> str:
    if not value or isinstance(value, str):
        return value or ""
    return json.dumps(value, indent=2, ensure_ascii=False, sort_keys=True)


def _diff(item: Json) -> str:
    # Split at line feeds alone, so that a change of any other separator still shows.
    old: list[str] = item["oldText"].split("\n") if item.get("oldText") else []
    new: list[str] = item["newText"].split("\n") if item.get("newText") else []
    return "\n".join(difflib.unified_diff(old, new, item["path"], item["path"], lineterm=""))


def _command(call: Json, program: Program) -> str | None:
    if call.get("kind") != "execute" or server_of(call, program):
        return None
    title: str | None = call.get("title")
    if program.command_is_the_title:
        return title
    command = at(call, "rawInput", "command")
    if not command or at(call, "rawInput", "args") or (not program.command and _has_more(call["rawInput"])):
        return None
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        return shlex.join(command)
    if not isinstance(command, str):
        return None
    with suppress(ValueError):
        # Codex leaves some commands quoted, as the one argument of `sh -c`.
        if program.input_names_the_server and shlex.split(command) == [title]:
            return title
    return command


def _has_more(inputs: Json) -> bool:
    """For a program whose inputs are not known here."""
    shown = {"command", "cwd"} if isinstance(inputs.get("cwd"), str) else {"command"}
    return any(inputs[name] for name in inputs.keys() - shown - _REMARKS)


def _where(call: Json, program: Program) -> str:
    if program.command_is_the_title and (found := _GEMINI_FOLDER.fullmatch(text_of(call))):
        return found[1]
    return folder if isinstance(folder := at(call, "rawInput", "cwd"), str) else ""
