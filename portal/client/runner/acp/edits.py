"""Which edits need no permission."""

import sys
from pathlib import Path

# What is written there grants permissions, or is run later without anybody being asked.
_GUARDED = {
    *(".agents", ".claude", ".claude.json", ".codex", ".cursor", ".gemini", ".mcp.json"),
    *(".git", ".gitconfig", ".githooks", ".gitmodules", ".husky", ".pre-commit-config.yaml", "lefthook.yml"),
    *(".env", ".envrc", ".idea", ".npmrc", ".portal", ".venv", ".vscode"),
}


def is_ordinary(path: str, folder: Path) -> bool:
    """Whether it is a file of the folder's own, once links and `..` are followed, that holds no such settings."""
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
        if Path.home().resolve().is_relative_to(folder):
            guarded += Path.home().resolve().glob(".*")
    except (OSError, RuntimeError, ValueError):
        return False
    return not (
        any(part.casefold() in _GUARDED for part in parts)
        or any(real.is_relative_to(place) for place in guarded if place.is_relative_to(folder))
    )
