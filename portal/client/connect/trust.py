"""What a program wants the user to agree to before it reads a folder's settings, and where it keeps the answer."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from portal.client.connect import entries, hook_entries, permissions, places
from portal.client.connect.changes import Setup
from portal.client.connect.clients import CLIENTS


class Consent(NamedTuple):
    subject: str
    path: Path
    keys: list[str]
    value: Any


def missing(setup: Setup) -> list[Consent]:
    asked = {"claude-code": _claude, "codex": _codex, "gemini": _gemini}.get(setup.name)
    return [each for each in asked(setup) if setup.file(each.path).get(each.keys) != each.value] if asked else []


def lack(setup: Setup) -> str:
    """A sentence about what is not trusted yet, or nothing."""
    subjects = " and ".join(dict.fromkeys(consent.subject for consent in missing(setup)))
    return subjects and f"{CLIENTS[setup.name].title} has yet to trust {subjects}."


def grant(setup: Setup) -> None:
    for _, path, keys, value in missing(setup):
        file = setup.file(path)
        table = file.read(keys[:-1], dict)
        setup.note("trusted", path, keys, value, table.get(keys[-1]))
        if file.get(keys[:-1]) is None:
            setup.put(path, keys[:-1], {keys[-1]: value})
        else:
            setup.put(path, keys, value)


def withdraw(setup: Setup) -> None:
    """Only what `grant` gave, and the user has not changed since."""
    for path, keys, value, before in reversed(setup.noted("trusted")):
        if setup.file(path).get(keys) != value:
            continue
        if before is None:
            setup.remove(path, keys)
        else:
            setup.put(path, keys, before)


def gemini_trusts(folder: Path) -> bool:
    return not missing(Setup("gemini", folder, {}))


def _claude(setup: Setup) -> Iterator[Consent]:
    shared = [places.claude_shared(setup.folder)]
    if any(permissions.allowing(setup, server) == shared for server in entries.find(setup)):
        keys = ["projects", str(places.repository(setup.folder)), "hasTrustDialogAccepted"]
        yield Consent("this folder", places.claude_state(), keys, value=True)


def _codex(setup: Setup) -> Iterator[Consent]:
    config = places.user_settings("codex")
    levels = (["projects", str(folder), "trust_level"] for folder in (setup.folder, places.repository(setup.folder)))
    if next(filter(None, map(setup.file(config).get, levels)), None) != "trusted":
        yield Consent("this folder", config, ["projects", str(setup.folder), "trust_level"], "trusted")
    for event in CLIENTS["codex"].events:
        for hook in hook_entries.find(setup, event):
            # Never vouch for a command that someone else wrote.
            if hook.fields["command"] in (hook_entries.command(setup, event, own) for own in (None, ["portal"])):
                label = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
                key = f"{hook.place.path}:{label}:{hook.group_number}:{hook.number}"
                keys = ["hooks", "state", key, "trusted_hash"]
                yield Consent("the portal's hooks", config, keys, _codex_hash(label, hook))


def _codex_hash(label: str, hook: hook_entries.Hook) -> str:
    """As Codex computes it, which its app server's `hooks/list` shows. It has no command that trusts a hook."""
    identity = {"event_name": label, "hooks": [{"async": False, "timeout": 600} | hook.fields]}
    if "matcher" in hook.group and label not in ("user_prompt_submit", "stop"):
        identity["matcher"] = hook.group["matcher"]
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def _gemini(setup: Setup) -> Iterator[Consent]:
    settings = places.user_settings("gemini")
    if setup.file(settings).get(["security", "folderTrust", "enabled"]) is False:
        return
    if os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return
    path = Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or settings.with_name("trustedFolders.json"))
    rules = setup.file(path).read([], dict)
    covering = [
        rule
        for rule, level in rules.items()
        if setup.folder.is_relative_to((Path(rule).parent if level == "TRUST_PARENT" else Path(rule)).resolve())
    ]
    # The longest rule wins.
    if not covering or rules[max(covering, key=len)] == "DO_NOT_TRUST":
        yield Consent("this folder", path, [str(setup.folder)], "TRUST_FOLDER")
