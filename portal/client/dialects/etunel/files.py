"""Attachments on the agent's own machine. Only the stdio client has a folder; over HTTP files travel by ref."""

import hashlib
import tempfile
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from portal import limits
from portal.client.errors import Refused
from portal.client.filenames import safe_name
from portal.client.mcp.api import Api
from portal.client.rest import Json, path_of
from portal.refs import Kind, split

FOLDER = "portal-attachments"


async def uploaded(api: Api, paths: Sequence[str]) -> list[str]:
    """The refs to attach. Every path is checked before the first is read."""
    if len(paths) > limits.ATTACHMENTS:
        raise Refused("invalid", f"attachment_paths: The limit is {limits.ATTACHMENTS} files.")
    local = [path for path in paths if split(path)[0] is not Kind.FILE]
    for path in local:
        api.local_path(path)
    refs = [(await api.upload_path(path))["ref"] if path in local else path for path in paths]
    # The same file may go with several messages, and that makes none of them a repeat.
    api.repeated = False
    return list(dict.fromkeys(refs))


async def received(api: Api, files: Sequence[Json]) -> list[Json]:
    """A file that cannot be saved does not keep its message from the agent."""
    shown = []
    for file in files:
        about = {"file": file["ref"], "name": file["name"], "size": file["size"]}
        try:
            where = {"path": await _save(api, file)} if api.folder else {"how": f"portal files get {file['ref']}"}
        except (Refused, OSError) as error:
            cause = error.detail if isinstance(error, Refused) else f"{error.strerror}."
            where = {"error": f"Not saved: {cause} Once that is mended, receive this message again by its id."}
        shown.append(about | where)
    return shown


async def _save(api: Api, file: Json) -> str:
    written = f"{FOLDER}/{file['id']:d}"
    folder = api.local_path(written)
    if api.folder is None or folder != api.folder / written:
        raise Refused("invalid", f"{written} leads through a symbolic link.")
    folder.mkdir(parents=True, exist_ok=True)
    name = safe_name(file["name"])
    # A copy that the agent has since edited is kept, and the original is saved beside it.
    paths = (folder / (f"{number}-{name}" if number > 1 else name) for number in count(1))
    path = next(path for path in paths if not path.is_symlink() and (not path.exists() or _holds(path, file)))
    if not path.exists():
        # Under its real name there is never half a file.
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            partial = Path(scratch, "partial")
            with partial.open("wb") as content:
                await api.download(path_of(Kind.FILE, file["id"]), content)
            partial.replace(path)
    return str(path)


def _holds(path: Path, file: Json) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as content:
        return bool(hashlib.file_digest(content, "sha256").hexdigest() == file["sha256"])
