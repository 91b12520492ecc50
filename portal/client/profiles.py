"""What `portal connect` saved for a folder: the roles that work there, and each one's token."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from portal.client.errors import Refused

APP = "agent-team-portal-client"
DEFAULT_URL = "http://127.0.0.1:8420"


@dataclass(frozen=True)
class Profile:
    url: str
    token: str = field(repr=False)
    # Empty for a token from the environment, and in a file that the first release saved.
    address: str = field(default="", compare=False)

    def is_same_role(self, other: "Profile") -> bool:
        return self == other or (bool(self.address) and (self.url, self.address) == (other.url, other.address))


@dataclass(frozen=True)
class Connected:
    """One folder's roles. Each mapping's key is a client's name, such as `codex`."""

    folder: Path
    defaults: dict[str, Profile] = field(default_factory=dict)
    # The defaults too.
    roles: dict[str, list[Profile]] = field(default_factory=dict)
    # Clients that were added with `--beside`. They have no say in which role a plain shell command is.
    beside: frozenset[str] = frozenset()
    # `connect`'s record of what it wrote.
    notes: dict[str, Any] = field(default_factory=dict)
    # The folder's inode when it was connected, by which it is known after a move.
    inode: int | None = None
    # Whether these roles were found from a git worktree of `folder`.
    borrowed: bool = False

    def adding(self, client: str, profile: Profile, *, default: bool) -> Self:
        """A role that is there already gets the new token. A client's first role is its default in any case."""
        roles = [profile if role.is_same_role(profile) else role for role in self.roles.get(client, [])]
        current = self.defaults.get(client)
        beside = self.beside - {client} if default else self.beside
        if not default and not current and self.defaults:
            beside |= {client}
        chosen = profile if default or not current or current.is_same_role(profile) else current
        return replace(
            self,
            defaults=self.defaults | {client: chosen},
            roles=self.roles | {client: list(dict.fromkeys([*roles, profile]))},
            beside=beside,
        )

    def without(self, client: str) -> Self:
        return replace(
            self,
            defaults={name: profile for name, profile in self.defaults.items() if name != client},
            roles={name: roles for name, roles in self.roles.items() if name != client},
            beside=self.beside - {client},
        )

    def as_text(self) -> str:
        """`profiles` keeps the first release's shape, so that an older `portal` on this machine still reads it."""
        saved = {
            "folder": str(self.folder),
            "inode": self.folder.stat().st_ino,
            "profiles": {name: {"url": role.url, "token": role.token} for name, role in self.defaults.items()},
            "roles": {name: [vars(role) for role in roles] for name, roles in self.roles.items()},
            "beside": sorted(self.beside),
            "notes": self.notes,
        }
        return json.dumps(saved, indent=2) + "\n"


def read(folder: Path) -> Connected:
    """What was saved for exactly this folder, which may be nothing."""
    path = file_for(folder)
    try:
        return _parse(path.read_bytes())
    except FileNotFoundError:
        return Connected(folder)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Refused("bad_profile", f"Cannot read {path} ({error}). Delete it and run `portal connect`.") from None


def every_folder() -> Iterator[Connected]:
    for path in _home().glob("*.json"):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            yield _parse(path.read_bytes())


def file_for(folder: Path) -> Path:
    """Outside the project, so that git never sees it, and outside the portal's own data folder."""
    return _home() / f"{hashlib.sha256(bytes(folder)).hexdigest()[:24]}.json"


def _home() -> Path:
    from platformdirs import user_config_path

    return user_config_path(APP)


def _parse(content: bytes) -> Connected:
    saved = json.loads(content)
    defaults, roles = {}, {}
    for name, entry in saved["profiles"].items():
        default = Profile(**entry)
        roles[name] = [Profile(**role) for role in saved.get("roles", {}).get(name, [])]
        if default not in roles[name]:
            roles[name].append(default)
        defaults[name] = roles[name][roles[name].index(default)]
    beside = frozenset(saved.get("beside", ()))
    return Connected(Path(saved["folder"]), defaults, roles, beside, dict(saved.get("notes", {})), saved.get("inode"))
