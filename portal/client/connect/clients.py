"""The agent programs that can be connected, and the shape of each one's settings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Entry = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class AgentClient:
    title: str
    settings: str
    skills: str
    # What the user must still do, in that program.
    then: str
    # The entry for a URL. It names the variable that holds the token, never the token.
    http: Callable[[str], Entry]
    servers_key: str = "mcpServers"
    # What a stdio entry needs besides `command` and `args`.
    stdio: Entry = field(default_factory=dict)
    stdio_args: tuple[str, ...] = ()
    hooks: str | None = None


CLIENTS = {
    "claude-code": AgentClient(
        title="Claude Code",
        settings=".mcp.json",
        skills=".claude/skills",
        hooks=".claude/settings.json",
        then="Start `claude` in this folder, and approve the server when it asks.",
        stdio={"type": "stdio"},
        http=lambda url: {"type": "http", "url": url, "headers": {"Authorization": "Bearer ${PORTAL_TOKEN}"}},
    ),
    "codex": AgentClient(
        title="Codex",
        settings=".codex/config.toml",
        skills=".agents/skills",
        servers_key="mcp_servers",
        then="Start `codex` in this folder, and trust the folder when it asks.",
        # Codex gives a server only the variables that are listed.
        stdio={"env_vars": ["PORTAL_URL", "PORTAL_TOKEN", "XDG_CONFIG_HOME"]},
        http=lambda url: {"url": url, "bearer_token_env_var": "PORTAL_TOKEN"},
    ),
    "cursor": AgentClient(
        title="Cursor",
        settings=".cursor/mcp.json",
        skills=".cursor/skills",
        then="Open this folder in Cursor, and switch the server on in its MCP settings.",
        stdio={"type": "stdio"},
        # Cursor does not promise to start a server in the project's folder.
        stdio_args=("--folder", "${workspaceFolder}"),
        http=lambda url: {"url": url, "headers": {"Authorization": "Bearer ${env:PORTAL_TOKEN}"}},
    ),
    "gemini": AgentClient(
        title="Gemini CLI",
        settings=".gemini/settings.json",
        skills=".agents/skills",
        then="Start `gemini` in this folder, and trust the folder when it asks.",
        # Gemini CLI hides variables named like tokens from a server, unless they are listed.
        stdio={"env": {"PORTAL_TOKEN": "${PORTAL_TOKEN}"}},
        http=lambda url: {"httpUrl": url, "headers": {"Authorization": "Bearer ${PORTAL_TOKEN}"}},
    ),
}
