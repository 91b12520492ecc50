import shlex
import sys
from contextlib import suppress
from pathlib import Path

import click

from portal.client import identity, output, profiles
from portal.client.connect import entries, exclusions, git, hook_entries, permissions, places, skill_page, trust
from portal.client.connect.changes import Setup, alone_in, records
from portal.client.connect.clients import CLIENTS
from portal.client.errors import Refused
from portal.client.http import Client
from portal.client.mcp.table import DIALECTS
from portal.client.profiles import Connected, Profile
from portal.client.rest import Json


@click.command(cls=output.Command)
@click.argument("name", metavar="CLIENT", type=click.Choice(list(CLIENTS)))
@click.option("--token", envvar="PORTAL_TOKEN", help="A role's token. Without it, you are asked for one.")
@click.option("--url", envvar="PORTAL_URL", help=f"The portal's address.  [default: {profiles.DEFAULT_URL}]")
@click.option("--beside", is_flag=True, help="Add this role, and keep the folder's default.")
@click.option("--trust", "trusting", is_flag=True, help="Tell the client to trust this folder and the portal's hooks.")
@click.option("--dialect", type=click.Choice(list(DIALECTS)), default="portal", help="Another tool's names.")
@click.option("--http", is_flag=True, help="Have the client call /mcp itself, with PORTAL_TOKEN from its environment.")
@click.option("--hooks/--no-hooks", default=True, help="Hooks that notice mail and stop a paused agent.")
@click.option("--allow/--no-allow", default=True, help="Let the client call the portal's tools without asking.")
@click.option("--replace", is_flag=True, help="Take the place of another server that has the same name.")
def connect(
    *,
    name: str,
    token: str | None,
    url: str | None,
    beside: bool,
    trusting: bool,
    dialect: str,
    http: bool,
    hooks: bool,
    allow: bool,
    replace: bool,
) -> None:
    """Connect an agent in this folder: claude-code, codex, cursor or gemini.

    Existing settings are kept, and the token is saved outside the folder. It is safe to repeat. In a git worktree of a
    connected checkout it needs no token.
    """
    folder = Path.cwd().resolve()
    lender = None if token else _lender(name, folder)
    owner = lender or folder
    saved = profiles.read(owner).defaults.get(name)
    profile = _verified(_profile(saved, token, url))
    if lender and profile != saved:
        owner = folder

    with alone_in(owner):
        connected = _with_addresses(profiles.read(owner))
        former = connected.defaults.get(name)
        setup = Setup(name, folder, records(connected, folder).setdefault(name, {}))
        connected = connected.adding(name, profile, default=not beside and (bool(token) or profile != saved))

        entry = entries.server_entry(name, dialect, url=profile.url if http else None)
        place = entries.install(setup, dialect, entry, replace=replace)
        if allow:
            permissions.install(setup, place, dialect)
        if hooks:
            hook_entries.install(setup)
        if trusting:
            trust.grant(setup)
        skill_page.install(setup)
        exclusions.install(setup)
        setup.record["options"] = [
            *(["--dialect", dialect] if dialect != "portal" else []),
            *(
                flag
                for flag, given in (("--http", http), ("--no-hooks", not hooks), ("--no-allow", not allow))
                if given
            ),
        ]
        steps = _steps(setup, beside=beside)
        changed = setup.changes.save(connected)

    default = connected.defaults[name]
    displaced = (former.address or "the earlier token") if former and not former.is_same_role(default) else None
    then = [*(f"{step['why']} Run `{step['run']}`." for step in steps), *["Export PORTAL_TOKEN."] * http]
    result = {
        "client": name,
        "address": profile.address,
        "url": profile.url,
        "default": default.address,
        "displaced": displaced,
        "borrowed_from": str(owner) if owner != folder else None,
        "roles": _starts(connected, http=http),
        "changed": [setup.label(path) for path in changed],
        "steps": steps,
        "in_a_worktree": again(setup) if _worktrees_lack(setup, place) else None,
        "next": " ".join([*then, CLIENTS[name].then]),
    }
    output.show(result, lambda _: _tell(result, http=http))


def again(setup: Setup, *flags: str) -> str:
    """The command that repeats the last `connect`, with the token that it saved."""
    return shlex.join([*entries.portal_command(), "connect", setup.name, *setup.record.get("options", []), *flags])


def _lender(name: str, folder: Path) -> Path | None:
    """The main checkout, if this is a worktree that borrows its roles."""
    with suppress(Refused):
        if (found := identity.locate(folder)).borrowed and name in found.defaults:
            return found.folder
    return None


def _profile(saved: Profile | None, token: str | None, url: str | None) -> Profile:
    url = (url or (saved.url if saved else profiles.DEFAULT_URL)).strip().rstrip("/")
    if not token and saved and saved.url == url:
        return saved
    if not token:
        token = click.prompt("The role's token", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()
    if not token.strip():
        raise click.UsageError("Give a role's token with --token. The admin's “Connect an agent” page makes one.")
    return Profile(url, token.strip())


def _verified(profile: Profile) -> Profile:
    me = Client(profile).get("me")
    if me["kind"] != "role":
        raise Refused(
            "role_required",
            "This is a person's token: an agent that held it could approve its own "
            "requests. Get a role's token under “Connect an agent” in the admin.",
        )
    return Profile(profile.url, profile.token, me["address"])


def _with_addresses(connected: Connected) -> Connected:
    """The first release saved no address. A token that no longer works stays without one."""
    for client, roles in connected.roles.items():
        for role in roles:
            with suppress(Refused):
                connected = connected.adding(client, identity.named(role), default=False)
    return connected


def _steps(setup: Setup, *, beside: bool) -> list[Json]:
    steps = []
    if setup.name == "codex" and not git.root(setup.folder):
        steps.append({"why": "`codex exec` runs only in a git repository.", "run": "git init"})
    if lack := trust.lack(setup):
        why = f"{lack} Once trusted, it follows all of this folder's settings, not only the portal's."
        steps.append({"why": why, "run": again(setup, *["--beside"] * beside, "--trust")})
    return steps


def _worktrees_lack(setup: Setup, server: places.Place) -> bool:
    is_main = git.root(setup.folder) and places.in_main_checkout(setup.folder) == setup.folder
    return bool(is_main) and server.path.is_relative_to(setup.folder)


def _starts(connected: Connected, *, http: bool) -> list[Json]:
    """How to start each role. Over HTTP only the token says who a client is."""
    starts = []
    everyone = {role.address for roles in connected.roles.values() for role in roles}
    for client, roles in connected.roles.items():
        for role in (role for role in roles if role.address):
            short = role.address.rpartition("/")[2]
            unique = sum(address.rpartition("/")[2] == short for address in everyone) == 1
            choice = "PORTAL_TOKEN=…" if http else f"PORTAL_ROLE={shlex.quote(short if unique else role.address)}"
            start, default = f"{choice} {CLIENTS[client].program}", role == connected.defaults[client]
            starts.append({"client": client, "address": role.address, "default": default, "start": start})
    return starts


def _tell(result: Json, *, http: bool) -> None:
    client = CLIENTS[result["client"]]
    output.say(f"{client.title} is connected to {result['url']} as {result['address']}.")
    if result["borrowed_from"]:
        output.say(f"This worktree borrows the roles of {result['borrowed_from']}.")
    if result["displaced"]:
        output.say(
            f"It displaces {result['displaced']} as the default here. Sessions that are running keep their role."
        )
    for path in result["changed"]:
        output.say(f"  changed {path}")
    if not result["changed"]:
        output.say("Nothing needed to change.")
    for step in result["steps"]:
        output.say(f"{step['why']} Run:\n  {step['run']}")
    output.say(f"Export PORTAL_TOKEN. {client.then}" if http else client.then)
    if len(result["roles"]) > 1:
        output.say("To start each role:")
        for role in result["roles"]:
            output.say(f"  {role['start']}  # {role['address']}{', the default' * role['default']}")
    if result["in_a_worktree"]:
        output.say(f"In each git worktree, run `{result['in_a_worktree']}` once. It needs no token.")
