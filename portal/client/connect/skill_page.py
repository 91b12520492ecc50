"""The page that teaches an agent to work in the portal. Once the user has edited it, it is theirs."""

import hashlib
from pathlib import Path

from portal.client.connect.changes import Setup
from portal.client.connect.clients import CLIENTS

# The SHA-256 of each page that an earlier release wrote.
_EARLIER = {"79b953d91acf153a527d534fc9e5d1493c836ad9ef5abaf35a1878e67e2a429e"}


def path_of(setup: Setup) -> Path:
    return setup.folder / CLIENTS[setup.name].skills / "portal/SKILL.md"


def install(setup: Setup) -> None:
    text = setup.changes.text(path_of(setup))
    if text is None or _is_earlier(text):
        setup.write(path_of(setup), _current())


def uninstall(setup: Setup) -> list[Path]:
    """Returns the page if it stays."""
    text = setup.changes.text(path_of(setup))
    if text is None:
        return []
    if text.replace("\r\n", "\n") != _current() and not _is_earlier(text):
        return [path_of(setup)]
    setup.delete(path_of(setup))
    return []


def _current() -> str:
    return Path(__file__).with_name("skill.md").read_text(encoding="utf-8")


def _is_earlier(text: str) -> bool:
    return hashlib.sha256(text.replace("\r\n", "\n").encode(errors="replace")).hexdigest() in _EARLIER
