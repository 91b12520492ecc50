"""Gives a worktree the agent programs' settings that the checkout has and git does not."""

import hashlib
import shutil
from pathlib import Path

from portal.client.git.worktrees import Worktree

_FILES = [
    *(".mcp.json", ".claude/settings.json", ".claude/settings.local.json", ".claude/skills/portal/SKILL.md"),
    *(".codex/config.toml", ".codex/hooks.json", ".gemini/settings.json", ".agents/skills/portal/SKILL.md"),
]


def copy_into(worktree: Worktree, subfolder: Path) -> None:
    """Before each run, so that a permission which the user took back is gone. Git ignores every copy."""
    for copy in worktree.copies:
        if is_a_copy(worktree, copy) and not worktree.repository.git("ls-files", "--", copy, cwd=worktree.folder):
            (worktree.folder / copy).unlink()
    worktree.copies = {}
    for place in (subfolder, *subfolder.parents):
        names = [place / name for name in _FILES if (worktree.repository.root / place / name).is_file()]
        wanted = [name for name in names if _is_free(worktree, name)]
        for folder in {name.parent for name in wanted} - {place}:
            # `info/exclude` would hide them in the user's checkout too.
            if _is_free(worktree, rules := folder / ".gitignore"):
                hidden = [name.name for name in (rules, *wanted) if name.parent == folder]
                (worktree.folder / folder).mkdir(parents=True, exist_ok=True)
                (worktree.folder / rules).write_text("".join(f"/{name}\n" for name in hidden))
                _note(worktree, rules)
        for name in wanted:
            if _is_ignored(worktree, name):
                shutil.copy(worktree.repository.root / name, worktree.folder / name)
                _note(worktree, name)
    worktree.save()


def is_a_copy(worktree: Worktree, name: str) -> bool:
    path = worktree.folder / name
    return name in worktree.copies and path.is_file() and worktree.copies[name] == _digest(path)


def _is_free(worktree: Worktree, name: Path) -> bool:
    path = worktree.folder / name
    return not path.exists() and path.resolve() == path


def _is_ignored(worktree: Worktree, name: Path) -> bool:
    """This command refuses literal paths. One that starts with `./` has no magic."""
    answer = worktree.repository.ask(
        "check-ignore", "--", f"./{name}", cwd=worktree.folder, environment={"GIT_LITERAL_PATHSPECS": "0"}
    )
    return answer is not None


def _note(worktree: Worktree, name: Path) -> None:
    worktree.copies[str(name)] = _digest(worktree.folder / name)
    worktree.save()


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
