"""What is kept about an agent program's session between its hooks: its role, and what it has been told.

All of it is a cache. If it is lost, a session takes the folder's default role and hears some things again.
"""

import fcntl
import hashlib
import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from portal.client.profiles import APP, Connected, Profile

# A variable that each program sets for its shell commands, and the one that names the session, if there is one.
_SHELL_VARIABLES = {
    "claude-code": ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID"),
    "codex": ("CODEX_THREAD_ID", "CODEX_THREAD_ID"),
    "cursor": ("CURSOR_AGENT", ""),
    "gemini": ("GEMINI_CLI", ""),
}
_SHELLS = ("sh", "bash", "dash", "zsh", "fish")
_KEPT_SECONDS = 30 * 24 * 3600


def programs_around() -> list[str]:
    """The agent programs that this command may have been run by. One that started another makes two."""
    return [name for name, (mark, _) in _SHELL_VARIABLES.items() if os.environ.get(mark)]


def around() -> Iterator[str]:
    """The sessions that a shell command may belong to, nearest first."""
    if programs := programs_around():
        yield from _ancestors()
        yield from filter(None, (os.environ.get(_SHELL_VARIABLES[name][1]) for name in programs))


def program_process() -> list[str]:
    """For a hook: the process of the program that ran it, which outlives a conversation that is cleared."""
    return list(islice(_ancestors(), 1))


def _ancestors() -> Iterator[str]:
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            if process.name() not in _SHELLS:
                yield f"process {process.pid} {process.create_time():.0f}"


def keep_role(session: str, connected: Connected, profile: Profile) -> None:
    with suppress(OSError):
        path = _file("role", connected.folder, session)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps([profile.url, profile.address, _digest(profile.token)]))
        draft.replace(path)


def role_of(session: str, connected: Connected) -> Profile | None:
    """The role that this session began as. If the folder no longer has it, the result has no token."""
    try:
        url, address, digest = json.loads(_file("role", connected.folder, session).read_bytes())
    except (OSError, ValueError):
        return None
    began = Profile(url, "", address)
    roles = [role for roles in connected.roles.values() for role in roles]
    same = [role for role in roles if _digest(role.token) == digest] or list(filter(began.is_same_role, roles))
    return same[0] if same else began


def untold(session: str, profile: Profile, things: Iterable[str], *, telling: bool = True) -> set[str]:
    """Those of the things that the session has not been told. With `telling`, they count as told from now on."""
    new = set(things)
    with suppress(OSError):
        if new:
            with _file("told", profile.url, session, profile.address or profile.token).open("a+") as told:
                fcntl.flock(told, fcntl.LOCK_EX)  # A program runs the hooks of parallel tool calls at once.
                told.seek(0)
                new -= set(told.read().splitlines())
                told.writelines(f"{thing}\n" for thing in new if telling)
    return new


def forget_old() -> None:
    with suppress(OSError):
        for path in _folder().iterdir():
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()


def _file(kind: str, *parts: object) -> Path:
    return _folder() / f"{kind}-{_digest(repr(parts))}"


def _folder() -> Path:
    from platformdirs import user_cache_path

    folder = user_cache_path(APP) / "sessions"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
