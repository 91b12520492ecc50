"""The data folder: the database, the secret key, files and the embedded broker."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from portal import disk


def data_folder() -> Path:
    """The folder that `PORTAL_HOME` names, made if need be and readable by its owner only."""
    folder = Path(os.environ.get("PORTAL_HOME") or user_data_path("agent-team-portal")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)
    return folder


def secret_key(folder: Path) -> str:
    path = folder / "secret_key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            disk.sync(draft.fileno())
            # A link appears whole or not at all, and the first of several starting processes wins.
            with suppress(FileExistsError):
                path.hardlink_to(draft.name)
        disk.sync_folder(folder)
    return path.read_text()
