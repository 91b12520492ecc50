"""Names what is wrong with a set-up. It changes nothing."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

import click

from portal.client import output, profiles
from portal.client.connect import entries
from portal.client.connect.clients import CLIENTS, Entry
from portal.client.connect.command import SKILL
from portal.client.connect.settings_files import SettingsFile
from portal.client.errors import Refused
from portal.client.http import Client
from portal.client.rest import Json, Request

_SECRET = re.compile(r"portal_(role|person)_[0-9a-f]{16}")


@click.command(cls=output.Command)
def doctor() -> None:
    """Check this folder's connection to the portal, and say how to mend it."""
    checks = list(_checks(profiles.connected_folder(Path.cwd()) or Path.cwd()))
    healthy = all(check["status"] != "problem" for check in checks)
    output.show({"ok": healthy, "checks": checks}, lambda _: output.table(checks, ["status", "check", "detail"]))
    if not healthy:
        raise click.exceptions.Exit(1)


def _finding(status: str, check: str, detail: str) -> Json:
    return {"status": status, "check": check, "detail": detail}


def _checks(folder: Path) -> Iterator[Json]:
    try:
        saved = profiles.read(folder)
        in_use = {profiles.find(name=name) for name in saved} or {profiles.find()}
    except Refused as refusal:
        yield _finding("problem", "token", refusal.detail)
        saved, in_use = {}, set()
    if saved and in_use - set(saved.values()):
        yield _finding("note", "token", "PORTAL_TOKEN or PORTAL_URL is set, and overrides what this folder has saved.")
    for profile in in_use:
        try:
            yield from _portal(Client(profile, timeout=5, pauses=()))
        except Refused as refusal:
            yield _finding("problem", "token" if refusal.status == 401 else "portal", refusal.detail)
    for name in CLIENTS:
        try:
            yield from _settings(folder, name, connected=name in saved)
        except Refused as refusal:
            yield _finding("problem", name, refusal.detail)


def _portal(client: Client) -> Iterator[Json]:
    me = client.get("me")
    if me["kind"] == "role":
        yield _finding("ok", "token", f"{client.profile.url} knows it as {me['address']}.")
    else:
        yield _finding("note", "token", "It is a person's. Keep it out of every agent's environment.")
    if me.get("paused"):
        yield _finding("problem", "project", f"{me['project']} is paused, so claims return nothing.")
    ping = Request.of("POST", "", {"jsonrpc": "2.0", "id": 1, "method": "ping"})
    ping.target = "/mcp"
    ping.headers["Accept"] = "application/json, text/event-stream"
    # With more patience, since the portal loads the MCP SDK at its first call.
    if (status := Client(client.profile, pauses=()).send(ping).status) == 200:
        yield _finding("ok", "mcp", "/mcp answers.")
    else:
        advice = "Set PORTAL_PUBLIC_URL on the server to this address." if status == 421 else "Check the proxy."
        yield _finding("note", "mcp", f"/mcp answers HTTP {status}, so only stdio will work. {advice}")


def _settings(folder: Path, name: str, *, connected: bool) -> Iterator[Json]:
    client = CLIENTS[name]
    again = f"Run `portal connect {name}`."
    file = SettingsFile(folder / client.settings)
    servers = {key: entry for key, entry in file.read([client.servers_key], dict).items() if entries.is_ours(entry)}
    if not servers:
        if connected:
            yield _finding("problem", name, f"{client.settings} does not name the portal. {again}")
        return
    if _SECRET.search(file.text):
        yield _finding("problem", name, f"{client.settings} holds a token, which git could publish. Take it out.")
    for key in servers:
        if fault := _fault(file.read([client.servers_key, key], dict), connected=connected):
            yield _finding("problem", name, f"“{key}” in {client.settings}: {fault} {again}")
        else:
            yield _finding("ok", name, f"“{key}” is in {client.settings}.")
    if not (folder / client.skills / SKILL).exists():
        yield _finding("note", name, f"The skill page is missing. {again}")
    if client.hooks:
        hooks = SettingsFile(folder / client.hooks)
        for event in entries.HOOKS:
            commands = entries.our_hooks(hooks, event).values()
            if not commands:
                yield _finding("note", name, f"There is no {event} hook, so mail may go unnoticed. {again}")
            elif any(_moved(command) for command in commands):
                yield _finding("problem", name, f"The {event} hook runs a program that is not there. {again}")


def _fault(entry: Entry, *, connected: bool) -> str | None:
    if entry.get("enabled") is False or entry.get("disabled") is True:
        return "It is switched off."
    if "command" in entry and not shutil.which(str(entry["command"])):
        return f"There is no program {entry['command']}."
    if not os.environ.get("PORTAL_TOKEN") and not (connected and "command" in entry):
        return "It needs PORTAL_TOKEN, which is not set here."
    return None


def _moved(command: str) -> bool:
    try:
        program = shlex.split(command)[0]
    except ValueError:
        return True
    return (program == "portal" or program.startswith("/")) and not shutil.which(program)
