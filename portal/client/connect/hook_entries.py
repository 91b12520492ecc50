"""The portal's hooks in a client's settings."""

import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from portal.client.connect import entries, places
from portal.client.connect.changes import Setup
from portal.client.connect.clients import CLIENTS, Entry
from portal.client.connect.places import Place

_PLAIN = re.compile(
    r"""(?P<program>('[^']*'|"'")+|[^\s=]+)( -P -m portal)? hook \w+(?P<flags>( --(profile|server) [\w-]+)*)"""
)


class Hook(NamedTuple):
    place: Place
    event: str
    group_number: int
    number: int
    group: Entry

    @property
    def fields(self) -> Entry:
        fields: Entry = self.group["hooks"][self.number]
        return fields

    @property
    def keys(self) -> list[str | int]:
        return ["hooks", self.event, self.group_number, "hooks", self.number]

    @property
    def plain(self) -> re.Match[str] | None:
        """None if the user has wrapped it in more shell. It is then theirs to keep up."""
        return _PLAIN.fullmatch(self.fields["command"])


def find(setup: Setup, event: str) -> Iterator[Hook]:
    ours = re.compile(rf"(?<![\w.-])portal['\"]? hook {CLIENTS[setup.name].events[event]}\b")
    for place in {place.path: place for place in reversed(places.hooks(setup.name, setup.folder))}.values():
        for outer, group in enumerate(setup.file(place.path).read(["hooks", event], list)):
            if isinstance(group, dict) and isinstance(group.get("hooks"), list):
                for inner, hook in enumerate(group["hooks"]):
                    if isinstance(hook, dict) and isinstance(hook.get("command"), str) and ours.search(hook["command"]):
                        yield Hook(place, event, outer, inner, group)


def command(setup: Setup, event: str, program: list[str] | None = None) -> str:
    verb = CLIENTS[setup.name].events[event]
    servers = sorted(entries.find(setup).keys() - {"portal"}) if verb == "tool" else []
    flags = [word for server in servers if re.fullmatch(r"[\w-]+", server) for word in ("--server", server)]
    return shlex.join([*(program or entries.portal_command()), "hook", verb, "--profile", setup.name, *flags])


def install(setup: Setup) -> None:
    client = CLIENTS[setup.name]
    for event in client.events:
        group: Entry = {"hooks": [{"type": "command", "command": command(setup, event), **client.hook_fields}]}
        for hook in reversed(list(find(setup, event))):
            if _is_misplaced(setup, hook):
                group = hook.group | {"hooks": [hook.fields | {"command": command(setup, event)}]}
                _remove(setup, hook)
            elif hook.plain:
                portable = ["portal"] if hook.plain["program"] == "portal" and shutil.which("portal") else None
                setup.put(hook.place.path, [*hook.keys, "command"], command(setup, event, portable))
        if not any(find(setup, event)):
            path = places.hooks(setup.name, setup.folder)[0].path
            setup.put(path, ["hooks", event, len(setup.file(path).read(["hooks", event], list))], group)


def uninstall(setup: Setup) -> list[Path]:
    """Returns the files where a hook stays, because the user rewrote it or other folders use it."""
    left = []
    for event in CLIENTS[setup.name].events:
        for hook in reversed(list(find(setup, event))):
            if hook.plain and not hook.place.common:
                _remove(setup, hook)
            else:
                left.append(hook.place.path)
    return left


def _is_misplaced(setup: Setup, hook: Hook) -> bool:
    """The first release put this machine's path in the settings that a team shares. Its hooks had no flags."""
    shared = hook.place.path == places.claude_shared(setup.folder)
    return bool(shared and hook.plain and not hook.plain["flags"] and hook.plain["program"] != "portal")


def _remove(setup: Setup, hook: Hook) -> None:
    alone = len(setup.file(hook.place.path).get(hook.keys[:-1])) == 1
    setup.remove(hook.place.path, hook.keys[:-2] if alone else hook.keys)
