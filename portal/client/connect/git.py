"""What git says about a folder. Without git, or outside a repository, nothing is tracked."""

import os
import re
import subprocess
from pathlib import Path


def root(folder: Path) -> Path | None:
    found = _git(folder, "rev-parse", "--show-toplevel")
    return Path(found) if found else None


def is_tracked(folder: Path, name: str) -> bool:
    return bool(_git(folder, "ls-files", "--", name))


def exclusion(folder: Path, name: str) -> tuple[Path, str] | None:
    """The file of private ignore rules, and the line there that would hide this file, if git could pick it up."""
    rules = _git(folder, "rev-parse", "--git-path", "info/exclude")
    if not rules or is_tracked(folder, name) or _git(folder, "check-ignore", "--", name):
        return None
    escaped = re.sub(r"[\\*?\[]", r"\\\g<0>", _git(folder, "rev-parse", "--show-prefix") + name)
    return (folder / rules).resolve(), "/" + escaped.replace("\n", "?")


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return ""
    return os.fsdecode(done.stdout).removesuffix("\n") if done.returncode == 0 else ""
