"""A project folder with a user's own settings, and ways to look at what `connect` did to it."""

import subprocess
import tomllib
from pathlib import Path

import pytest

from portal.client.connect import jsonc
from portal.client.connect.clients import CLIENTS

EXISTING = {
    ".mcp.json": '{\n    "mcpServers": {\n        "docs": {"command": "docs"}\n    }\n}\n',
    ".claude/settings.json": '{\n  "hooks": {\n    "Stop": [\n'
    '      {"hooks": [{"type": "command", "command": "lint"}]},\n    ],\n  },\n  "model": "ünïcode"\n}',
    ".codex/config.toml": '# Mine\nmodel = "x"  # for now\n\n[mcp_servers.docs]\ncommand = "docs"\n\n[tui]\na = 1\n',
    ".cursor/mcp.json": '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"docs": {"url": "http://docs.test//mcp"},\r\n\t}\r\n}\r\n',
    ".gemini/settings.json": '// Mine\n{\n  /* dark */ "ui": {"theme": "Dracula"}, // for now\n}\n',
}
every_client = pytest.mark.parametrize("name", CLIENTS)


def lay(folder, files):
    for name, text in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def snapshot(folder):
    """Every file's bytes and every folder, less git's index, caches and the folder of profiles."""
    paths = (path for path in folder.rglob("*") if path.name != "index" and "cache" not in path.parts)
    return {
        path: path.is_file() and path.read_bytes() for path in paths if path.is_file() or "config" not in path.parts
    }


def load(path):
    text = Path(path).read_text()
    return tomllib.loads(text) if Path(path).suffix == ".toml" else jsonc.load(text)


def servers(name):
    return load(CLIENTS[name].settings)[CLIENTS[name].servers_key]


def hook_commands(path):
    groups = [group for groups in load(path).get("hooks", {}).values() for group in groups]
    return [hook["command"] for group in groups for hook in group["hooks"]]


def git(*arguments):
    command = ["git", "-c", "user.name=Tests", "-c", "user.email=tests@example.com", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def problems(shell):
    return " ".join(check["detail"] for check in shell("doctor", status=1)["checks"] if check["status"] == "problem")
