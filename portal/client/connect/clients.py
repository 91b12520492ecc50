"""The agent programs that can be connected, and the shape of each one's settings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Entry = dict[str, Any]

# What decides who `portal` is, and where it finds that out.
_VARIABLES = ["PORTAL_URL", "PORTAL_TOKEN", "XDG_CONFIG_HOME", "PORTAL_ROLE", "XDG_CACHE_HOME"]
# Gemini CLI hides variables named like tokens unless they are listed, and in GitHub Actions nearly all the others.
_GEMINI_ENV = {name: f"${{{name}:-}}" for name in _VARIABLES}
# For a model that it does not know, Codex cuts a result at 12,000 bytes, which would hide some of what was claimed.
_CODEX_LIMITS = {tool: {"output_token_limit": 10_000} for tool in ("claim_letters", "claim_task", "get")}
HOOKS = {"SessionStart": "start", "UserPromptSubmit": "prompt", "Stop": "stop", "PreToolUse": "tool"}


@dataclass(frozen=True, kw_only=True)
class AgentClient:
    title: str
    program: str
    settings: str
    skills: str
    # What the user does next, in that program.
    then: str
    # The entry for a URL. It names the variable that holds the token, never the token.
    http: Callable[[str], Entry]
    servers_key: str = "mcpServers"
    # What a stdio entry needs besides `command` and `args`.
    stdio: Entry = field(default_factory=dict)
    stdio_args: tuple[str, ...] = ()
    # What an entry needs for the tools to be there in the first turn, and for them to run unasked.
    startup: Entry = field(default_factory=dict)
    allow: Entry = field(default_factory=dict)
    hooks: str | None = None
    # Each of the program's events, with the `portal hook` command that it runs.
    events: dict[str, str] = field(default_factory=dict)
    hook_fields: Entry = field(default_factory=lambda: {"timeout": 10})


CLIENTS = {
    "claude-code": AgentClient(
        title="Claude Code",
        program="claude",
        settings=".mcp.json",
        skills=".claude/skills",
        hooks=".claude/settings.local.json",
        events=HOOKS,
        then="Start `claude` or `claude -p` in this folder.",
        stdio={"type": "stdio"},
        http=lambda url: {"type": "http", "url": url, "headers": {"Authorization": "Bearer ${PORTAL_TOKEN}"}},
    ),
    "codex": AgentClient(
        title="Codex",
        program="codex",
        settings=".codex/config.toml",
        skills=".agents/skills",
        servers_key="mcp_servers",
        hooks=".codex/hooks.json",
        events=HOOKS,
        then="Start `codex` or `codex exec` in this folder.",
        # Codex gives a server only the variables that are listed.
        stdio={"env_vars": _VARIABLES},
        # It waits only a second for a server that is not required.
        startup={"required": True, "startup_timeout_sec": 60, "tools": _CODEX_LIMITS},
        allow={"default_tools_approval_mode": "approve"},
        http=lambda url: {"url": url, "bearer_token_env_var": "PORTAL_TOKEN"},
    ),
    "cursor": AgentClient(
        title="Cursor",
        program="cursor",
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
        program="gemini",
        settings=".gemini/settings.json",
        skills=".agents/skills",
        hooks=".gemini/settings.json",
        events={"SessionStart": "start", "BeforeAgent": "prompt", "AfterAgent": "stop", "BeforeTool": "tool"},
        # In milliseconds.
        hook_fields={"timeout": 10_000, "env": _GEMINI_ENV},
        then="Start `gemini` or `gemini -p` in this folder.",
        stdio={"env": _GEMINI_ENV},
        allow={"trust": True},
        http=lambda url: {"httpUrl": url, "headers": {"Authorization": "Bearer ${PORTAL_TOKEN}"}},
    ),
}
