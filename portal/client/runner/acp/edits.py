"""Which edits need no permission."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

# What is written there grants permissions, or is run later without anybody being asked.
_GUARDED = {
    *(".agents", ".claude", ".claude.json", ".codex", ".cursor", ".gemini", ".mcp.json"),
    *(".git", ".gitconfig", ".githooks", ".gitmodules", ".husky", ".pre-commit-config.yaml", "lefthook.yml"),
    *(".env", ".envrc", ".idea", ".npmrc", ".portal", ".venv", ".vscode", "node_modules"),
}
_GUARDED_BY_VARIABLE = ("PATH", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
# A program may trim such a name, or read it as a URL, and so write to another file than the one that was checked.
_AMBIGUOUS = re.compile(r"\A\s|\s\Z|\Afile:|%[0-9a-f]{2}", re.IGNORECASE)


def is_ordinary(path: str, folder: Path, command: Sequence[str] = ()) -> bool:
    """Whether it is a file of the folder's own, once links and `..` are followed, that holds no such settings.

    `command` starts the agent, so a file that it names is run or read unasked in the next run.
    """
    if _AMBIGUOUS.search(path.replace(str(folder), "/", 1)):
        return False
    try:
        named = folder / Path(path).expanduser()
        real = named.resolve()
        parts = real.relative_to(folder).parts
        if not parts or (real.is_file() and real.stat().st_nlink > 1):
            return False
        if named.is_relative_to(folder):
            parts += named.relative_to(folder).parts
        # A guarded name may be a link to a plain one, and the runner's own Python may be in the folder.
        guarded = [(folder / name).resolve() for name in _GUARDED] + [Path(sys.prefix).resolve()]
        listed = (place for name in _GUARDED_BY_VARIABLE for place in os.environ.get(name, "").split(os.pathsep))
        guarded += {(folder / place).resolve() for place in listed} - {folder}
        # `Path.is_file` would raise for a word that is too long to be a file's name.
        guarded += [(folder / word).resolve() for word in command if os.path.isfile(folder / word)]  # noqa: PTH113
        if Path.home().resolve().is_relative_to(folder):
            guarded += Path.home().resolve().glob(".*")
    except (OSError, RuntimeError, ValueError):
        return False
    return not (
        any(part.casefold() in _GUARDED for part in parts)
        or any(real.is_relative_to(place) for place in guarded if place.is_relative_to(folder))
    )
