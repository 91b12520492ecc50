"""The files that the first release's `connect` wrote. Folders that hold them must go on working."""

import hashlib
import json
import sys
from pathlib import Path

import tomlkit

PORTAL = str(Path(sys.executable).with_name("portal"))

# That release allowed no tool, so its users allowed them for each headless run.
ALLOWING = {
    "claude-code": ["--allowedTools", "mcp__portal"],
    "codex": [
        *("--config", "mcp_servers.portal.required=true"),
        *("--config", "mcp_servers.portal.default_tools_approval_mode='approve'"),
    ],
    "gemini": ["--approval-mode", "yolo"],
}


def connect(client, folder, home, url, token):
    server = {"command": PORTAL, "args": ["mcp", "--profile", client]}
    events = {"SessionStart": "start", "UserPromptSubmit": "prompt", "Stop": "stop"}
    hooks = {
        event: [{"hooks": [{"type": "command", "command": f"{PORTAL} hook {name}", "timeout": 10}]}]
        for event, name in events.items()
    }
    passed_on = ["PORTAL_URL", "PORTAL_TOKEN", "XDG_CONFIG_HOME"]
    settings = {
        "claude-code": {
            ".mcp.json": {"mcpServers": {"portal": server | {"type": "stdio"}}},
            ".claude/settings.json": {"hooks": hooks},
        },
        "codex": {".codex/config.toml": {"mcp_servers": {"portal": server | {"env_vars": passed_on}}}},
        "gemini": {
            ".gemini/settings.json": {"mcpServers": {"portal": server | {"env": {"PORTAL_TOKEN": "${PORTAL_TOKEN}"}}}}
        },
    }
    files = {folder / name: content for name, content in settings[client].items()}
    private = home / ("Library/Application Support" if sys.platform == "darwin" else ".config")
    profiles = private / "agent-team-portal-client" / f"{hashlib.sha256(bytes(folder)).hexdigest()[:24]}.json"
    files[profiles] = {"folder": str(folder), "profiles": {client: {"url": url, "token": token}}}
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(tomlkit.dumps(content) if path.suffix == ".toml" else json.dumps(content, indent=2))
