"""The portal's entries in a client's settings: its MCP server, and its hooks."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from portal.client.connect.clients import CLIENTS, Entry
from portal.client.connect.settings_files import SettingsFile
from portal.client.errors import Refused

HOOKS = {"SessionStart": "start", "UserPromptSubmit": "prompt", "Stop": "stop"}
_STDIO_KEYS = {"type", "command", "args", "env", "env_vars", "cwd"}
_HTTP_KEYS = {"type", "url", "httpUrl", "headers", "bearer_token_env_var", "http_headers", "env_http_headers"}


def portal_command() -> list[str]:
    """How another program can run this one. An activated environment is not on that program's PATH."""
    script = Path(sys.executable).with_name("portal")
    if not script.exists():
        return [sys.executable, "-P", "-m", "portal"]
    found = Path(shutil.which("portal") or script)
    return ["portal"] if found.parent != script.parent and found.samefile(script) else [str(script)]


def server_entry(name: str, dialect: str, *, url: str | None) -> Entry:
    """Over HTTP to `url`, or without one over stdio, where the saved profile supplies the token."""
    client = CLIENTS[name]
    if url:
        return client.http(f"{url}/mcp" + (f"/{dialect}" if dialect != "portal" else ""))
    command, *args = portal_command()
    args += ["mcp", "--profile", name, *client.stdio_args, *(["--dialect", dialect] if dialect != "portal" else [])]
    return {"command": command, "args": args, **client.stdio}


def is_ours(entry: Any) -> bool:
    return bool(re.search(r'portal"[^\]]*"mcp"|PORTAL_TOKEN|portal_role_', json.dumps(entry, default=str)))


def merge_server(file: SettingsFile, path: tuple[str, str], wanted: Entry, *, replace: bool) -> None:
    """Sets what says how to reach the portal. What the user added to our entry, such as a timeout, stays."""
    existing = file.read(path, dict)
    if existing and not is_ours(existing):
        if not replace:
            detail = f"{file.path} already has another server named {path[1]}. Use --replace to put the portal there."
            raise Refused("name_taken", detail)
        file.put(path, wanted)
        return
    other_transport = _HTTP_KEYS - _STDIO_KEYS if "command" in wanted else _STDIO_KEYS
    for key, value in wanted.items():
        match existing.get(key), value:
            case dict(theirs), dict():
                for name in (name for name in value if theirs.get(name) != value[name]):
                    file.put([*path, key, name], value[name])
                continue
            case list(theirs), list() if key == "env_vars":
                value = theirs + [name for name in value if name not in theirs]
        if existing.get(key) != value:
            file.put([*path, key], value)
    for key in sorted(existing.keys() & other_transport - wanted.keys()):
        file.put([*path, key], None)


def our_hooks(file: SettingsFile, event: str) -> dict[tuple[str | int, ...], str]:
    """The commands that run the portal for this event, by their place in the file."""
    return {
        ("hooks", event, outer, "hooks", inner, "command"): hook["command"]
        for outer, group in enumerate(file.read(["hooks", event], list))
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for inner, hook in enumerate(group["hooks"])
        if isinstance(hook, dict) and re.search(rf"\bportal['\"]? hook {HOOKS[event]}\b", str(hook.get("command")))
    }


def merge_hooks(file: SettingsFile) -> None:
    for event, name in HOOKS.items():
        command = shlex.join([*portal_command(), "hook", name])
        found = our_hooks(file, event)
        if not found:
            hook = {"hooks": [{"type": "command", "command": command, "timeout": 10}]}
            file.put(["hooks", event, len(file.read(["hooks", event], list))], hook)
        for place, written in found.items():
            # One that the user has wrapped in more shell is theirs to keep up.
            if written != command and re.fullmatch(rf"('[^']*'|[^\s=]+)( -P -m portal)? hook {name}", written):
                file.put(place, command)
