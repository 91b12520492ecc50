"""Hooks for Claude Code, so that an agent notices mail without polling.

They claim nothing, quote no letter, and never stand in the agent's way: whatever fails, they exit 0.
"""

import hashlib
import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from portal.client import output, profiles
from portal.client.dialects.terms import require_role
from portal.client.errors import Refused
from portal.client.http import Client
from portal.client.rest import Json

BRIEFING_CHARS = 10_000
_PATIENCE_SECONDS = 1.2
_REFS_SHOWN = 10


@click.group()
def hook() -> None:
    """Hooks that Claude Code runs. `portal connect` installs them."""


@hook.command()
def start() -> None:
    """Print the briefing, for the start of a session."""

    def briefing(client: Client, event: Json) -> str:
        mode = "recovery" if event.get("source") in ("compact", "resume") else "startup"
        return output.plain(client.get("briefing", mode=mode)["text"])[: BRIEFING_CHARS - 1]

    _run(briefing)


@hook.command()
def prompt() -> None:
    """Print a line of counts and refs, if something has come since this session last heard."""

    def news(client: Client, event: Json) -> str:
        me = require_role(client.get("me"))
        if me["paused"]:
            return ""
        letters = _unread(client) if me["unread"] else []
        ready = client.get("tasks", project=me["project"], ready=True)["results"]
        tasks = [task["ref"] for task in ready if task["assignee"] in (None, me["address"])]
        if not _is_news(client, event, letters + tasks):
            return ""
        counts = [_count(me["unread"], "unread letter", letters), _count(len(tasks), "ready task", tasks)]
        return f"Portal: {'; '.join(filter(None, counts))}."

    _run(news)


@hook.command()
def stop() -> None:
    """Keep the agent going while it has letters to claim."""

    def verdict(client: Client, event: Json) -> str:
        if event.get("stop_hook_active") or not (unread := require_role(client.get("me"))["unread"]):
            return ""
        waiting = _count(unread, "unread letter", _unread(client))
        reason = f"Portal: {waiting}. Take your mail, act on it and finish it before you stop."
        return json.dumps({"decision": "block", "reason": reason})

    _run(verdict)


def _run(work: Callable[[Client, Json], str]) -> None:
    event: Json = {}
    with suppress(ValueError, TypeError):
        event = {} if sys.stdin.isatty() else dict(json.load(sys.stdin.buffer))
    answer = []

    def ask() -> None:
        try:
            folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd())
            name = "claude-code" if "claude-code" in profiles.saved_for(folder) else None
            answer.append(work(Client(profiles.find(name=name, folder=folder), pauses=()), event))
        except Refused as refusal:
            click.echo(output.one_line(refusal.detail), err=True)

    # In a thread, because no socket timeout covers a slow name lookup or several requests.
    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(_PATIENCE_SECONDS)
    if any(answer):
        click.echo(answer[0].encode())


def _unread(client: Client) -> list[str]:
    return [letter["ref"] for letter in client.get("letters", status="unread", limit=_REFS_SHOWN)["results"]]


def _count(number: int, noun: str, refs: list[str]) -> str:
    more = ", …" if number > len(refs[:_REFS_SHOWN]) else ""
    return f"{number} {noun}{'s' if number != 1 else ''} ({', '.join(refs[:_REFS_SHOWN])}{more})" if number else ""


def _is_news(client: Client, event: Json, refs: list[str]) -> bool:
    """Notes what the session has now heard of. If that cannot be kept, it hears of the same things again."""
    from platformdirs import user_cache_path

    path = user_cache_path(profiles.APP) / hashlib.sha256(client.profile.token.encode()).hexdigest()[:24]
    now = [f"{event.get('session_id')} {ref}" for ref in refs]
    heard = []
    with suppress(OSError, ValueError):
        heard = json.loads(path.read_bytes())
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(now))
    return any(item not in heard for item in now)
