"""Asks the portal what others hold of some paths, and words its answer."""

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote_plus

from portal import limits
from portal.client import output
from portal.client.http import Client
from portal.client.rest import Json
from portal.refs import Kind

# No reserved path has these, but a reserved folder may hold a file whose name does.
_UNSENDABLE = re.compile("[\0\n\ud800-\udfff]")
_SHOWN = 3
_ADVICE = "Do not change those paths in any other way. Do other work, or ask the holder or your lead to release them."


def batches(paths: Iterable[str]) -> Iterator[str]:
    """Values for `editing`, each short enough for a URL."""
    batch: list[str] = []
    room = limits.EDITING_CHARS
    for whole in paths:
        path = _UNSENDABLE.sub("?", whole)[: limits.PATH_CHARS + 1]
        cost = len(quote_plus(f"{path}\n"))
        if batch and cost > room:
            yield "\n".join(batch)
            batch, room = [], limits.EDITING_CHARS
        batch.append(path)
        room -= cost
    if batch:
        yield "\n".join(batch)


def signals_about(client: Client, paths: Iterable[str]) -> Json:
    """`GET /me/signals`. It is one request, unless there are hundreds of paths."""
    for batch in [*batches(paths)] or [""]:
        if (signals := client.get("me/signals", editing=batch or None)).get("reserved"):
            break
    return signals


def refusals(signals: Json) -> list[str]:
    """Nothing if the paths are free."""
    lines = [_line(one) for one in signals.get("reserved", ())[:_SHOWN]]
    return [*lines, _ADVICE] if lines else []


def _line(held: Json) -> str:
    more = f" and {len(held['paths']) - _SHOWN} more" if len(held["paths"]) > _SHOWN else ""
    paths = ", ".join(_quoted(path[: limits.LINE_CHARS]) for path in held["paths"][:_SHOWN])
    task = f" for {Kind.TASK.ref(held['task'])}" if held["task"] else ""
    until = held["lease_expires_at"] or "its work is reviewed"
    why = f" Its reason: {_quoted(held['reason'])}." if held["reason"] else ""
    return f"{held['holder'] or 'Another role'} has reserved {paths}{more}{task} until {until} ({held['ref']}).{why}"


def _quoted(words: str) -> str:
    return output.plain(json.dumps(words, ensure_ascii=False))
