"""Names what is wrong with a set-up. It changes nothing."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from portal.client import identity, output
from portal.client.connect import checkup, git, places
from portal.client.connect.changes import Setup, records
from portal.client.connect.clients import CLIENTS
from portal.client.errors import Refused
from portal.client.http import Client
from portal.client.profiles import Connected, Profile
from portal.client.rest import Json, Request


@click.command(cls=output.Command)
def doctor() -> None:
    """Check this folder's connection to the portal, and say how to mend it."""
    checks = list({str(check): check for check in _checks(Path.cwd().resolve())}.values())
    healthy = all(check["status"] != "problem" for check in checks)
    output.show({"ok": healthy, "checks": checks}, lambda _: output.table(checks, ["status", "check", "detail"]))
    if not healthy:
        raise click.exceptions.Exit(1)


def _finding(status: str, check: str, detail: str) -> Json:
    return {"status": status, "check": check, "detail": detail}


def _checks(here: Path) -> Iterator[Json]:
    try:
        connected = identity.locate(here)
        folder = _settings_folder(connected, here)
    except Refused as refusal:
        if refusal.code != "moved_folder" or not os.environ.get("PORTAL_TOKEN"):
            yield _finding("problem", "token", refusal.detail)
            return
        connected, folder = Connected(here), here
    if connected.borrowed:
        yield _finding("ok", "token", f"This worktree borrows the roles of {connected.folder}.")
    yield from _tokens(connected)
    for name in CLIENTS:
        setup = Setup(name, folder, records(connected, folder).get(name, {}))
        try:
            for status, detail in checkup.findings(setup, connected=name in connected.roles):
                yield _finding(status, name, detail)
        except Refused as refusal:
            yield _finding("problem", name, refusal.detail)


def _settings_folder(connected: Connected, here: Path) -> Path:
    if not connected.borrowed:
        return connected.folder
    root = git.root(here) or here
    main = places.in_main_checkout(root)
    return root / connected.folder.relative_to(main) if connected.folder.is_relative_to(main) else root


def _tokens(connected: Connected) -> Iterator[Json]:
    saved = [role for roles in connected.roles.values() for role in roles]
    in_use: list[Profile] = []
    try:
        in_use = [identity.find(name=name) for name in connected.roles] or [identity.find()]
    except Refused as refusal:
        yield _finding("problem", "token", refusal.detail)
    if saved and set(in_use) - set(saved):
        yield _finding("note", "token", "PORTAL_TOKEN or PORTAL_URL is set, and overrides what this folder has saved.")
    for profile in dict.fromkeys([*in_use, *saved]):
        try:
            for finding in _portal(Client(profile, timeout=5, pauses=())):
                # A role that nothing here would start as stands in nobody's way.
                yield finding if profile in in_use or finding["status"] == "ok" else finding | {"status": "note"}
        except Refused as refusal:
            status, whose = "problem" if profile in in_use else "note", profile.address and f"{profile.address}: "
            if refusal.status == 401:
                yield _finding(status, "token", whose + refusal.detail)
            else:
                yield _finding(status, "portal", refusal.detail)


def _portal(client: Client) -> Iterator[Json]:
    me = client.get("me")
    if me["kind"] == "role":
        yield _finding("ok", "token", f"{client.profile.url} knows it as {me['address']}.")
    else:
        yield _finding("note", "token", "It is a person's. Keep it out of every agent's environment.")
    if me.get("paused"):
        reason = f" The reason given: {me['pause_reason']}" if me.get("pause_reason") else ""
        detail = f"{me['address']} or its project is paused, so it gets no work until a person resumes it.{reason}"
        yield _finding("problem", "project", detail)
    ping = Request.of("POST", "", {"jsonrpc": "2.0", "id": 1, "method": "ping"})
    ping.target = "/mcp"
    ping.headers["Accept"] = "application/json, text/event-stream"
    # With more patience, since the portal loads the MCP SDK at its first call.
    if (status := Client(client.profile, pauses=()).send(ping).status) == 200:
        yield _finding("ok", "mcp", "/mcp answers.")
    else:
        advice = "Set PORTAL_PUBLIC_URL on the server to this address." if status == 421 else "Check the proxy."
        yield _finding("note", "mcp", f"/mcp answers HTTP {status}, so only stdio will work. {advice}")
