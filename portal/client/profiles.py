"""Which portal to speak to, and as whom: the environment, else what `portal connect` saved for this folder."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from portal.client.errors import Refused

APP = "agent-team-portal-client"
DEFAULT_URL = "http://127.0.0.1:8420"


@dataclass(frozen=True)
class Profile:
    url: str
    token: str = field(repr=False)


def find(*, token: str | None = None, name: str | None = None, folder: Path | None = None) -> Profile:
    """`name` chooses among the clients that were connected in one folder, as `PORTAL_PROFILE` does."""
    url = os.environ.get("PORTAL_URL", "").strip().rstrip("/")
    token = (token or os.environ.get("PORTAL_TOKEN", "")).strip()
    if token.startswith("$"):
        token = ""  # A client's settings named a variable that is not set.
    if name and token.startswith("portal_person_"):
        token = ""  # An agent that was started from a person's shell must not become that person.
    if url and token:
        return Profile(url, token)
    saved = saved_for(folder or Path.cwd())
    if name := name or os.environ.get("PORTAL_PROFILE"):
        saved = {name: saved[name]} if name in saved else {}
    if token:
        return Profile(next((profile.url for profile in saved.values()), DEFAULT_URL), token)
    # A saved token goes only to the portal that issued it.
    choices = {profile for profile in saved.values() if url in ("", profile.url)}
    if len(choices) > 1:
        raise Refused("ambiguous_profile", f"This folder has several tokens. Set PORTAL_PROFILE: {', '.join(saved)}.")
    if not choices:
        whose = f" for {url}" if url else ""
        raise Refused("no_token", f"There is no token{whose}. Set PORTAL_TOKEN, or run `portal connect` here.")
    return choices.pop()


def saved_for(folder: Path) -> dict[str, Profile]:
    """The profiles of the nearest connected folder, by client."""
    connected = connected_folder(folder)
    return read(connected) if connected else {}


def connected_folder(folder: Path) -> Path | None:
    folder = folder.resolve()
    return next((place for place in (folder, *folder.parents) if file_for(place).exists()), None)


def read(folder: Path) -> dict[str, Profile]:
    path = file_for(folder)
    try:
        return {name: Profile(**entry) for name, entry in json.loads(path.read_bytes())["profiles"].items()}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Refused("bad_profile", f"Cannot read {path} ({error}). Delete it and run `portal connect`.") from None


def as_text(folder: Path, profiles: dict[str, Profile]) -> str:
    entries = {name: vars(profile) for name, profile in profiles.items()}
    return json.dumps({"folder": str(folder), "profiles": entries}, indent=2) + "\n"


def file_for(folder: Path) -> Path:
    """Outside the project, so that git never sees it, and outside the portal's own data folder."""
    from platformdirs import user_config_path

    return user_config_path(APP) / f"{hashlib.sha256(bytes(folder)).hexdigest()[:24]}.json"
