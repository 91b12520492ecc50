"""Deletes a worktree's folder."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def delete_folder(top: Path) -> None:
    """With the read-only folders that a setup or a check may leave, as Go does. It need not exist."""
    for folder, inner, _files in os.walk(top):
        for path in (Path(folder, name) for name in inner):
            if not path.is_symlink():
                with suppress(OSError):
                    path.chmod(0o700)
    if top.exists():
        shutil.rmtree(top)
