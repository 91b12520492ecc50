"""The pre-commit hook: what a commit would change, and putting the guard beside a hook that is there."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from portal.client.errors import Refused

_MARK = b"# portal guard"
_SHELL = re.compile(rb"#!.*\b(ba|da|k|z)?sh\b.*\n")
_EARLIER = "pre-commit.before-portal"
_WRAPPER = f'#!/bin/sh\nearlier="$(dirname "$0")/{_EARLIER}"\nif [ -x "$earlier" ]; then exec "$earlier" "$@"; fi\n'


def staged_paths(folder: Path) -> list[str]:
    """From the root. A rename counts under both names, and what a merge only brings along does not count."""
    changed = _changed(folder)
    if (folder / _git(folder, "rev-parse", "--git-path", "MERGE_HEAD").removesuffix("\n")).exists():
        changed &= _changed(folder, "MERGE_HEAD")
    return sorted(changed)


def install(folder: Path) -> Path:
    """A shell script gains one line, and so keeps the name that tools like husky go by. Any other hook is wrapped."""
    hook = (folder / _git(folder, "rev-parse", "--git-path", "hooks").removesuffix("\n")).resolve() / "pre-commit"
    try:
        script = hook.read_bytes() if os.access(hook, os.X_OK) and not hook.is_symlink() else b""
        if not _SHELL.match(script):
            script = _WRAPPER.encode()
            _move_aside(hook)
        shebang, *lines = script.split(b"\n")
        lines = [shebang, _guard_line(folder, hook), *(line for line in lines if not line.endswith(_MARK))]
        hook.parent.mkdir(parents=True, exist_ok=True)
        draft = hook.with_name("pre-commit.portal-draft")
        draft.write_bytes(b"\n".join(lines))
        draft.chmod(hook.stat().st_mode if hook.exists() else 0o755)
        draft.replace(hook)
    except OSError as error:
        raise Refused("invalid", f"Cannot write {hook}: {error.strerror}.") from None
    return hook


def _move_aside(hook: Path) -> None:
    if os.path.lexists(hook):
        if os.path.lexists(earlier := hook.with_name(_EARLIER)):
            raise Refused("invalid", f"{earlier} is in the way. Remove it, or call `portal guard` from {hook}.")
        hook.rename(earlier)


def _guard_line(folder: Path, hook: Path) -> bytes:
    from portal.client.connect.entries import portal_command  # Only here, so that a commit does not wait for it.

    # A hook that the team shares must not name this machine's folders.
    tracked = {folder / name for name in _git(folder, "ls-files", "-z", "--", ":/*pre-commit").split("\0") if name}
    words = ["portal"] if hook in {path.resolve() for path in tracked} else portal_command()
    line = f"if command -v {shlex.quote(words[0])} >/dev/null; then {shlex.join([*words, 'guard'])} || exit 1; fi "
    return os.fsencode(line) + _MARK


def _changed(folder: Path, *since: str) -> set[str]:
    _git(folder, "rev-parse", "--git-dir")  # Outside a repository, `diff` would answer with its usage.
    options = ("--cached", "--name-only", "--no-renames", "--no-relative", "--ignore-submodules=none", "-z")
    return set(_git(folder, "diff", *options, *since, "--").split("\0")) - {""}


def _git(folder: Path, *arguments: str) -> str:
    """Not `Repository.git`: `git commit -a` names its index in the environment, and a first commit has no HEAD."""
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise Refused("invalid", f"Cannot run git: {error.strerror}.") from None
    if done.returncode:
        raise Refused("invalid", f"In {folder}, git says: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout)
