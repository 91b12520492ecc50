"""Lets a program call the portal's tools, and no others, without asking."""

from pathlib import Path

from portal.client.connect import entries, places
from portal.client.connect.changes import Setup
from portal.client.connect.clients import CLIENTS
from portal.client.connect.places import Place

_ALLOW = ["permissions", "allow"]
_ENABLED = ["enabledMcpjsonServers"]


def install(setup: Setup, place: Place, server: str) -> None:
    entries.add_missing(setup, place, server, CLIENTS[setup.name].allow)
    if setup.name == "claude-code":
        _add(setup, _ALLOW, f"mcp__{server}")
        if place.path.name == ".mcp.json":
            _add(setup, _ENABLED, server)


def uninstall(setup: Setup) -> None:
    for _, keys, item in setup.noted("listed"):
        for place in places.hooks(setup.name, setup.folder):
            items = setup.file(place.path).read(keys, list)
            if item in items and not place.common:
                setup.remove(place.path, [*keys, items.index(item)])
                break


def is_allowed(setup: Setup, place: Place, server: str) -> bool:
    if setup.name == "claude-code":
        return bool(allowing(setup, server))
    entry = setup.file(place.path).read([*place.keys, server], dict)
    return all(entry.get(key) == value for key, value in CLIENTS[setup.name].allow.items())


def allowing(setup: Setup, server: str) -> list[Path]:
    return _listing(setup, _ALLOW, f"mcp__{server}", f"mcp__{server}__*")


def forbidding(setup: Setup, server: str) -> list[Path]:
    """The files whose rules outweigh any that allows the server."""
    match setup.name:
        case "claude-code":
            rules = f"mcp__{server}", f"mcp__{server}__*", "mcp__*"
            denied = [path for kind in ("deny", "ask") for path in _listing(setup, ["permissions", kind], *rules)]
            return denied + _listing(setup, ["disabledMcpjsonServers"], server)
        case "gemini":
            return _listing(setup, ["mcp", "excluded"], server)
    return []


def _add(setup: Setup, keys: list[str], item: str) -> None:
    local = places.hooks(setup.name, setup.folder)[0].path
    found = _listing(setup, keys, item)
    # The shared settings count only once the folder is trusted, so they do unless the user moved our rule there.
    if (local, keys, item) not in setup.noted("listed"):
        found = [path for path in found if path != places.claude_shared(setup.folder)]
    if not found:
        setup.put(local, [*keys, len(setup.file(local).read(keys, list))], item)
        setup.note("listed", local, keys, item)


def _listing(setup: Setup, keys: list[str], *items: str) -> list[Path]:
    paths = [place.path for place in places.hooks(setup.name, setup.folder)]
    return [path for path in paths if any(item in setup.file(path).read(keys, list) for item in items)]
