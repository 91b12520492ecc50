"""Which portal a process speaks to, and as whom. Where that is in doubt it is refused, never guessed."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from portal.client import profiles, sessions
from portal.client.errors import Refused
from portal.client.folders import locate, nearest_url
from portal.client.profiles import DEFAULT_URL, Connected, Profile
from portal.text.spelling import fold

__all__ = ["Lasting", "by_name", "choose", "every_role", "find", "locate", "named"]

PERSON_PREFIX = "portal_person_"


def find(
    *, token: str | None = None, name: str | None = None, folder: Path | None = None, session: Sequence[str] = ()
) -> Profile:
    """`name` is the client that asks. `session` names its session, which keeps the role that it began as."""
    return choose(token=token, name=name, folder=folder, session=session)[0]


def choose(
    *, token: str | None = None, name: str | None = None, folder: Path | None = None, session: Sequence[str] = ()
) -> tuple[Profile, Connected | None]:
    """The profile, and the folder that it was saved for unless the token was given."""
    folder = folder or Path.cwd()
    url, wanted = _variable("PORTAL_URL").rstrip("/"), _variable("PORTAL_ROLE")
    given = (token or "").strip() or _variable("PORTAL_TOKEN")
    client = name or _variable("PORTAL_PROFILE")
    is_person = given.startswith(PERSON_PREFIX)
    # An agent that was started from a person's shell must not become that person.
    if given and not (name and is_person):
        profile = Profile(url or nearest_url(folder, client) or DEFAULT_URL, given)
        if wanted and not token and not is_person and not _answers_to(profile := named(profile), wanted):
            detail = f"PORTAL_ROLE says {wanted}, but PORTAL_TOKEN is the token of {profile.address}. Unset one."
            raise Refused("wrong_role", detail)
        return profile, None
    if run := _variable("PORTAL_RUN"):
        # A saved token would outlive the run, and what it claimed would not be the run's.
        detail = (
            f"This is run {run}, but its program hid PORTAL_TOKEN. Use the portal's tools, or pass that variable on."
        )
        raise Refused("no_token", detail)

    connected = locate(folder)
    if wanted:
        profile = _by_address(connected, wanted, client)
    else:
        profile = _of_session(connected, session if client or session else sessions.around()) or _default(
            connected, client, url
        )
    if url not in ("", profile.url):
        raise _no_token(url)  # A saved token goes only to the portal that issued it.
    return profile, connected


def named(profile: Profile) -> Profile:
    """The profile with its role's address, which is asked of the portal if it was not saved."""
    from portal.client.http import Client

    return profile if profile.address else replace(profile, address=Client(profile).get("me")["address"])


def every_role(folder: Path) -> list[tuple[Profile, str | None]]:
    """Each role of the folder with the client that it was last connected with, or only that of `PORTAL_TOKEN`."""
    token = _variable("PORTAL_TOKEN")
    if token.startswith(PERSON_PREFIX):
        raise Refused("role_required", "PORTAL_TOKEN is a person's token, which no agent may have. Unset it.")
    connected = _connected_or_not(folder) if token else locate(folder)
    found: dict[tuple[str, str], tuple[Profile, str | None]] = {}
    url = _variable("PORTAL_URL").rstrip("/")
    for client, roles in connected.roles.items():
        for role in (_named_if_alive(role) for role in roles if url in ("", role.url)):
            found[role.url, role.address] = (role, client)
    if token:
        role = named(find(folder=folder))
        return [(role, found.get((role.url, role.address), (role, None))[1])]
    if not found:
        raise _no_token(url)
    return list(found.values())


def by_name(roles: Sequence[Profile], wanted: str, *, asker: str = "--role") -> Profile:
    matches = [role for role in roles if role.address and _answers_to(role, wanted)]
    if not matches:
        here = f"Connected here: {_addresses(roles)}." if roles else "No role is connected here."
        advice = "To add it, run its line from “Connect an agent” in the admin."
        raise Refused("wrong_role", f"{asker} says {wanted}, which is not connected in this folder. {here} {advice}")
    if not all(map(matches[0].is_same_role, matches)):
        raise Refused("ambiguous_profile", f"{asker}={wanted} could be any of: {_addresses(matches)}. Say which.")
    return matches[0]


class Lasting:
    """For a process that runs long: it stays the role that it first was, and takes up that role's new token."""

    def __init__(self, *, name: str | None, folder: Path) -> None:
        self._name = name
        self._folder = folder
        self._profile: Profile | None = None
        self._connected: Connected | None = None

    def find(self) -> Profile:
        if self._profile is None:
            self._profile, self._connected = choose(name=self._name, folder=self._folder)
        elif self._connected:
            roles = profiles.read(self._connected.folder).roles
            saved = [*roles.get(self._name or "", []), *(role for some in roles.values() for role in some)]
            if same := next(filter(self._profile.is_same_role, saved), None):
                self._profile = same
            elif self._profile.address or not saved:
                raise _disconnected(self._profile)
            else:
                # Saved with no address, and gone since: `connect` replaces such a token only with one of its role.
                self._profile = find(name=self._name, folder=self._folder)
        return self._profile


def _variable(name: str) -> str:
    value = os.environ.get(name, "").strip()
    return "" if value.startswith("$") else value  # A client's settings named a variable that is not set.


def _answers_to(profile: Profile, wanted: str) -> bool:
    address = fold(profile.address)
    return fold(wanted) in (address, address.rpartition("/")[2])


def _by_address(connected: Connected, wanted: str, client: str) -> Profile:
    roles = [*connected.roles.get(client, []), *(role for roles in connected.roles.values() for role in roles)]
    if not any(_answers_to(role, wanted) for role in roles if role.address) or "/" not in wanted:
        roles = [_named_if_alive(role) for role in dict.fromkeys(roles)]
    return by_name(roles, wanted, asker="PORTAL_ROLE")


def _connected_or_not(folder: Path) -> Connected:
    try:
        return locate(folder)
    except Refused:
        return Connected(folder)


def _named_if_alive(profile: Profile) -> Profile:
    try:
        return named(profile)
    except Refused as refusal:
        if refusal.status != 401:
            raise
        return profile


def _of_session(connected: Connected, session: Iterable[str]) -> Profile | None:
    if not connected.roles:
        return None
    began = next(filter(None, (sessions.role_of(name, connected) for name in session)), None)
    if began and not began.token:
        if not began.address:
            return None  # As in `Lasting`.
        raise _disconnected(began)
    return began


def _default(connected: Connected, client: str, url: str) -> Profile:
    defaults = {name: profile for name, profile in connected.defaults.items() if url in ("", profile.url)}
    if client:
        clients = defaults.keys() & {client}
    else:
        around = defaults.keys() & sessions.programs_around()
        clients = around or defaults.keys() - connected.beside or set(defaults)
    choices = [profile for name, profile in defaults.items() if name in clients]
    if not choices:
        raise _no_token(url, client)
    if not all(map(choices[0].is_same_role, choices)):
        roles = f"PORTAL_ROLE: {_addresses(choices)}, or " if all(choice.address for choice in choices) else ""
        detail = f"This folder has several roles. Set {roles}PORTAL_PROFILE: {', '.join(defaults)}."
        raise Refused("ambiguous_profile", detail)
    return choices[0]


def _addresses(roles: Sequence[Profile]) -> str:
    return ", ".join(dict.fromkeys(role.address or "one whose token no longer works" for role in roles))


def _no_token(url: str, client: str = "") -> Refused:
    whose = f" for {url}" if url else ""
    connect = f"portal connect {client}".strip()
    return Refused("no_token", f"There is no token{whose}. Set PORTAL_TOKEN, or run `{connect}` here.")


def _disconnected(profile: Profile) -> Refused:
    role = profile.address or "a role"
    detail = f"This session began as {role}, which is no longer connected here. Connect it again, or start anew."
    return Refused("wrong_role", detail)
