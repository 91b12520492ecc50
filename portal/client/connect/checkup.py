"""What `doctor` finds in one client's settings."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator

from portal.client.connect import entries, exclusions, git, hook_entries, permissions, places, skill_page, trust
from portal.client.connect.changes import Setup
from portal.client.connect.clients import CLIENTS, Entry
from portal.client.connect.command import again
from portal.client.connect.places import Place

Finding = tuple[str, str]
_SECRET = re.compile(r"portal_(role|person)_[0-9a-f]{16}")
_HOOKS_OFF = {
    "claude-code": (["disableAllHooks"], True),
    "codex": (["features", "hooks"], False),
    "gemini": (["hooksConfig", "enabled"], False),
}


def findings(setup: Setup, *, connected: bool) -> Iterator[Finding]:
    client, mend = CLIENTS[setup.name], f"Run `{again(setup)}`."
    if not connected and not (setup.folder / client.settings).exists():
        return
    servers = entries.find(setup)
    if not connected and all(place.common for found in servers.values() for place in found):
        return
    if not servers:
        yield "problem", f"{client.settings} does not name the portal. {mend}"
        return
    if _SECRET.search(setup.file(setup.folder / client.settings).text):
        yield "problem", f"{client.settings} holds a token, which git could publish. Take it out."
    for server, found in servers.items():
        yield from _server(setup, found[0], server, mend, connected=connected)
    yield from _hooks(setup, mend)
    if lack := trust.lack(setup):
        yield "problem", f"{lack} Run `{again(setup, '--trust')}`."
    if setup.name == "codex" and not git.root(setup.folder):
        yield "note", "`codex exec` runs only in a git repository. Run `git init`."
    if not skill_page.path_of(setup).exists():
        yield "note", f"The skill page is missing. {mend}"
    for name in exclusions.local_files(setup):
        if git.exclusion(setup.folder, name):
            yield "note", f"{name} is for this machine only, but git does not ignore it. {mend}"


def _server(setup: Setup, place: Place, server: str, mend: str, *, connected: bool) -> Iterator[Finding]:
    client, where = CLIENTS[setup.name], setup.label(place.path)
    entry = setup.file(place.path).read([*place.keys, server], dict)
    if fault := _fault(entry, connected=connected):
        yield "problem", f"“{server}” in {where}: {fault} {mend}"
    else:
        yield "ok", f"“{server}” is in {where}."
    if client.startup.keys() - entry.keys():
        yield "problem", f"{client.title} does not wait for “{server}”, so it may start without the tools. {mend}"
    if "command" in entry and "env_vars" in client.stdio and "PORTAL_ROLE" not in str(entry):
        yield "problem", f"{client.title} does not pass PORTAL_ROLE to “{server}”. {mend}"
    for path in permissions.forbidding(setup, server):
        yield "problem", f"A rule in {setup.label(path)} keeps {client.title} from using “{server}”. Take it out."
    if not permissions.is_allowed(setup, place, server):
        detail = f"{client.title} asks before it uses “{server}”, and with nobody there it refuses."
        chosen = "--no-allow" in setup.record.get("options", []) or client.allow.keys() & entry.keys()
        yield ("note", detail) if chosen else ("problem", f"{detail} {mend}")


def _hooks(setup: Setup, mend: str) -> Iterator[Finding]:
    declined = "--no-hooks" in setup.record.get("options", [])
    for event, verb in CLIENTS[setup.name].events.items():
        found = list(hook_entries.find(setup, event))
        if not found:
            loss = "a pause does not stop the agent" if verb == "tool" else "mail may go unnoticed"
            yield "note", f"There is no {event} hook, so {loss}. {'Connect without --no-hooks.' if declined else mend}"
        elif any(_moved(hook.fields["command"]) for hook in found):
            yield "problem", f"The {event} hook runs a program that is not there. {mend}"
    for place in places.hooks(setup.name, setup.folder):
        keys, off = _HOOKS_OFF[setup.name]
        if not declined and setup.file(place.path).get(keys) is off:
            yield "problem", f"{'.'.join(keys)} in {setup.label(place.path)} switches every hook off. Take it out."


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
