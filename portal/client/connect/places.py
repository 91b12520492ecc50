"""Every place where a program looks for a folder's servers, hooks and permissions. The first is where new ones go."""

import os
from pathlib import Path
from typing import NamedTuple

from portal.client import folders, profiles
from portal.client.connect import git
from portal.client.connect.clients import CLIENTS


class Place(NamedTuple):
    path: Path
    keys: tuple[str, ...]
    # Other folders use it too, so disconnecting this one leaves it.
    common: bool = False


def servers(name: str, folder: Path) -> list[Place]:
    keys = (CLIENTS[name].servers_key,)
    own, users = Place(folder / CLIENTS[name].settings, keys), Place(user_settings(name), keys, common=True)
    if name != "claude-code":
        return [own, users]
    return [own, claude_local_scope(folder), Place(claude_state(), keys, common=True)]


def hooks(name: str, folder: Path) -> list[Place]:
    if not (usual := CLIENTS[name].hooks):
        return []
    keys, main = ("hooks",), in_main_checkout(folder)
    lent = main != folder and name in profiles.read(main).roles
    own, users = Place(folder / usual, keys), Place(user_settings(name), keys, common=True)
    match name:
        case "claude-code":
            # In a worktree it also reads the main checkout's local settings.
            inherited = [Place(main / usual, keys, common=True)] if lent and folder == git.root(folder) else []
            return [own, Place(claude_shared(folder), keys), *inherited, users]
        case "codex":
            # In a worktree it reads only the main checkout's hooks.
            project = [Place(main / file, keys, common=lent) for file in (usual, CLIENTS[name].settings)]
            return [*project, users._replace(path=users.path.with_name("hooks.json")), users]
    return [own, users]


def user_settings(name: str) -> Path:
    return {
        "claude-code": _home("CLAUDE_CONFIG_DIR", ".claude") / "settings.json",
        "codex": _home("CODEX_HOME", ".codex") / "config.toml",
        "cursor": Path.home() / ".cursor/mcp.json",
        "gemini": _home("GEMINI_CLI_HOME") / ".gemini/settings.json",
    }[name]


def claude_shared(folder: Path) -> Path:
    return folder / ".claude/settings.json"


def claude_state() -> Path:
    return _home("CLAUDE_CONFIG_DIR") / ".claude.json"


def claude_local_scope(folder: Path) -> Place:
    """Where `claude mcp add` puts a server. It serves the whole repository, with its worktrees."""
    root = repository(folder)
    return Place(claude_state(), ("projects", str(root), "mcpServers"), common=root != folder)


def repository(folder: Path) -> Path:
    """The top of the main checkout, or outside git the folder itself."""
    return in_main_checkout(git.root(folder) or folder)


def in_main_checkout(folder: Path) -> Path:
    """For a folder in a git worktree, the same folder in the main checkout. For any other, itself."""
    root = git.root(folder)
    main = root and folder.is_relative_to(root) and folders.main_checkout(root)
    return main / folder.relative_to(root) if root and main else folder


def _home(variable: str, usual: str = "") -> Path:
    return Path(os.environ.get(variable) or Path.home() / usual).resolve()
