from contextlib import suppress
from pathlib import Path

import click

from portal.client import identity, output, profiles
from portal.client.connect import entries, exclusions, hook_entries, permissions, skill_page, trust
from portal.client.connect.changes import Changes, Setup, alone_in, records
from portal.client.connect.clients import CLIENTS
from portal.client.errors import Refused
from portal.client.profiles import Connected
from portal.client.rest import Json


@click.command(cls=output.Command)
@click.argument("name", metavar="[CLIENT]", type=click.Choice(list(CLIENTS)), required=False)
def disconnect(name: str | None) -> None:
    """Take out of this folder what `connect` put in, for one client or for all, and forget their tokens.

    The tokens go on working until they are revoked in the admin.
    """
    folder = owner = Path.cwd().resolve()
    with suppress(Refused):  # A moved folder has settings to take out, and no profile.
        if (found := identity.locate(folder)).borrowed:
            owner = found.folder

    with alone_in(owner):
        connected, changes = profiles.read(owner), Changes()
        worktrees = [Path(key) for key in connected.notes if key != "."] if owner == folder else []
        names = [name] if name else _present(connected, folder)
        left = []
        for place in (*filter(Path.is_dir, worktrees), folder):
            kept = records(connected, place)
            for client in (client for client in names if place == folder or client in kept):
                setup = Setup(client, place, kept.pop(client, {}), changes)
                staying = {*kept, *(connected.roles if place == owner else ())} - set(names)
                # What a worktree leaves in the checkout goes when the checkout's turn comes.
                left += [path for path in _take_out(setup, staying) if place == folder or path.is_relative_to(place)]
        forgotten = [client for client in names if client in connected.roles] if owner == folder else []
        addresses = {role.address for client in forgotten for role in connected.roles[client] if role.address}
        for client in forgotten:
            connected = connected.without(client)
        changed = changes.save(connected)

    labels = Setup("", folder, {})
    result = {
        "clients": forgotten,
        "roles": sorted(addresses),
        "changed": [labels.label(path) for path in changed],
        "left": [labels.label(path) for path in dict.fromkeys(left)],
    }
    output.show(result, _tell)


def _present(connected: Connected, folder: Path) -> list[str]:
    """A broken file of a client that was never connected here is none of our business."""
    names = []
    for name, client in CLIENTS.items():
        files = [folder / file for file in (client.settings, client.hooks) if file]
        if name in connected.roles or any("portal" in (Changes().text(file) or "") for file in files):
            names.append(name)
    return names


def _take_out(setup: Setup, staying: set[str]) -> list[Path]:
    """Returns the files where something of the portal's stays."""
    left = entries.uninstall(setup) + hook_entries.uninstall(setup)
    permissions.uninstall(setup)
    trust.withdraw(setup)
    exclusions.uninstall(setup)
    if all(CLIENTS[other].skills != CLIENTS[setup.name].skills for other in staying):
        left += skill_page.uninstall(setup)
    return left


def _tell(result: Json) -> None:
    for name in result["clients"]:
        output.say(f"{CLIENTS[name].title} is disconnected.")
    for path in result["changed"]:
        output.say(f"  changed {path}")
    for path in result["left"]:
        output.say(f"  left the portal in {path}: you edited it, or other folders use it")
    if result["clients"]:
        output.say("The tokens work until you revoke them, under “Tokens” in the admin.")
    if not result["changed"]:
        output.say("There is nothing to take out. Run this in the folder where you ran `portal connect`.")
