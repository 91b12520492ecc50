"""The portal's MCP server in a client's settings."""

import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from portal.client.connect import git, places
from portal.client.connect.changes import Setup
from portal.client.connect.clients import CLIENTS, Entry
from portal.client.connect.places import Place
from portal.client.errors import Refused
from portal.client.mcp.table import DIALECTS

_STDIO_KEYS = {"type", "command", "args", "env", "env_vars", "cwd"}
_HTTP_KEYS = {"type", "url", "httpUrl", "headers", "bearer_token_env_var", "http_headers", "env_http_headers"}
_WITH_A_PROFILE = rf"\bmcp --profile ({'|'.join(CLIENTS)})\b"
# `portal` by name or by path, but not the package `@scope/portal`.
_RUNS_THE_SERVER = re.compile(rf"""(^|[\s'"])([^\s@]\S*/)?portal['"]? mcp\b|{_WITH_A_PROFILE}""")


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
    """Other servers have `portal` in their names and variables too, and a user's own program may hold a token."""
    if not isinstance(entry, dict):
        return False
    if "command" not in entry:
        return bool(re.search(r"\bPORTAL_TOKEN\b|portal_role_", json.dumps(entry, default=str)))
    return bool(_RUNS_THE_SERVER.search(_command_line(entry)))


def find(setup: Setup) -> dict[str, list[Place]]:
    """Where each of the portal's servers is, by its name."""
    found: dict[str, list[Place]] = {}
    for place in places.servers(setup.name, setup.folder):
        for server, entry in setup.file(place.path).read(place.keys, dict).items():
            if is_ours(entry) and (not place.common or _serves_any_folder(entry)):
                found.setdefault(server, []).append(place)
    return found


def install(setup: Setup, server: str, wanted: Entry, *, replace: bool) -> Place:
    """Sets what says how to reach the portal. The entry stays where it is, and keeps what the user added to it."""
    found = find(setup).get(server, [])
    place = found[0] if found else places.servers(setup.name, setup.folder)[0]
    existing = setup.file(place.path).read([*place.keys, server], dict)
    if found and "command" in wanted and existing.get("command") == "portal" and shutil.which("portal"):
        wanted = wanted | {"command": "portal", "args": wanted["args"][wanted["args"].index("mcp") :]}
    if setup.name == "claude-code" and _belongs_in_local_scope(setup, server, wanted, found):
        local = places.claude_local_scope(setup.folder)
        _refuse_if_taken(setup, place, server, replace=replace)
        if found and local not in found and not place.common and names_a_path(existing):
            _refuse_if_taken(setup, local, server, replace=replace)
            setup.remove(place.path, [*place.keys, server])
            _merge(setup, local, server, existing)
        place = local
    _refuse_if_taken(setup, place, server, replace=replace)
    _merge(setup, place, server, wanted)
    add_missing(setup, place, server, CLIENTS[setup.name].startup)
    return place


def add_missing(setup: Setup, place: Place, server: str, fields: Entry) -> None:
    """A value that the user chose stays."""
    for key, value in fields.items():
        if setup.file(place.path).get([*place.keys, server, key]) is None:
            setup.put(place.path, [*place.keys, server, key], value)


def uninstall(setup: Setup) -> list[Path]:
    """Puts back a server that `--replace` displaced. Returns the files where an entry of the portal's stays."""
    left = []
    for server, found in find(setup).items():
        for place in found:
            keys = [*place.keys, server]
            former = [entry for path, at, entry in setup.noted("replaced") if (path, at) == (place.path, keys)]
            command = _command_line(setup.file(place.path).read(keys, dict))
            by_hand = server not in DIALECTS and not re.search(_WITH_A_PROFILE, command)
            if place.common or by_hand:
                left.append(place.path)
            elif former:
                setup.put(place.path, keys, former[-1])
            else:
                setup.remove(place.path, keys)
    return left


def names_a_path(entry: Entry) -> bool:
    return Path(str(entry.get("command", ""))).is_absolute()


def _command_line(entry: Entry) -> str:
    args = entry.get("args")
    return " ".join(map(str, [entry.get("command", ""), *(args if isinstance(args, list) else [])]))


def _belongs_in_local_scope(setup: Setup, server: str, wanted: Entry, found: list[Place]) -> bool:
    """In a repository .mcp.json is the team's, and a worktree lacks it until it is committed."""
    local = places.claude_local_scope(setup.folder)
    if setup.file(local.path).get([*local.keys, server]):
        return True  # It would hide one of its name anywhere else.
    # Without a record it is the first release that put the entry in .mcp.json, and not the user.
    if found and (found[0].common or "options" in setup.record):
        return False
    is_top = git.root(setup.folder) == setup.folder and not local.common
    return names_a_path(wanted) and (is_top or git.is_tracked(setup.folder, ".mcp.json"))


def _serves_any_folder(entry: Any) -> bool:
    """One that holds a token of its own would be that role, whichever was connected here."""
    text = json.dumps(entry, default=str)
    return "portal_role_" not in text and ('"--profile"' in text or "command" not in entry)


def _refuse_if_taken(setup: Setup, place: Place, server: str, *, replace: bool) -> None:
    existing = setup.file(place.path).read([*place.keys, server], dict)
    if existing and not is_ours(existing) and not replace:
        detail = f"{place.path} already has another server named {server}. Use --replace to put the portal there."
        raise Refused("name_taken", detail)


def _merge(setup: Setup, place: Place, server: str, wanted: Entry) -> None:
    keys = [*place.keys, server]
    existing = setup.file(place.path).read(keys, dict)
    if not is_ours(existing):
        if existing:
            setup.note("replaced", place.path, keys, json.loads(json.dumps(existing, default=str)))
        setup.put(place.path, keys, wanted)
        return
    for key, value in wanted.items():
        match existing.get(key), value:
            case dict(theirs), dict():
                # A role or an address that the user wrote there is theirs. A token must not stay in the project.
                for name in (name for name in value if key != "env" or name == "PORTAL_TOKEN" or name not in theirs):
                    setup.put(place.path, [*keys, key, name], value[name])
                continue
            case list(theirs), list() if key == "env_vars":
                value = theirs + [name for name in value if name not in theirs]
        setup.put(place.path, [*keys, key], value)
    other_transport = _HTTP_KEYS - _STDIO_KEYS if "command" in wanted else _STDIO_KEYS
    for key in sorted(existing.keys() & other_transport - wanted.keys()):
        setup.put(place.path, [*keys, key], None)
