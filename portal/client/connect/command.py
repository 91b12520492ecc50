import os
import sys
from pathlib import Path

import click

from portal.client import output, profiles
from portal.client.connect import entries, settings_files
from portal.client.connect.clients import CLIENTS
from portal.client.connect.settings_files import SettingsFile
from portal.client.errors import Refused
from portal.client.http import Client
from portal.client.mcp.table import DIALECTS
from portal.client.rest import Json

SKILL = "portal/SKILL.md"


@click.command(cls=output.Command)
@click.argument("name", metavar="CLIENT", type=click.Choice(list(CLIENTS)))
@click.option("--token", envvar="PORTAL_TOKEN", help="A role's token. Without it, you are asked for one.")
@click.option("--url", envvar="PORTAL_URL", help=f"The portal's address.  [default: {profiles.DEFAULT_URL}]")
@click.option("--dialect", type=click.Choice(list(DIALECTS)), default="portal", help="Another tool's names.")
@click.option("--http", is_flag=True, help="Have the client call /mcp itself, with PORTAL_TOKEN from its environment.")
@click.option("--hooks/--no-hooks", default=True, help="For Claude Code: hooks that notice mail.")
@click.option("--replace", is_flag=True, help="Take the place of another server that has the same name.")
def connect(
    name: str, token: str | None, url: str | None, dialect: str, http: bool, hooks: bool, replace: bool
) -> None:
    """Connect an agent in this folder: claude-code, codex, cursor or gemini.

    Existing settings are kept, and the token is saved outside the folder. It is safe to repeat.
    """
    client, folder = CLIENTS[name], Path.cwd().resolve()
    saved = profiles.read(folder)
    profile = _profile(saved.get(name), token, url)
    me = Client(profile).get("me")
    if me["kind"] != "role":
        raise Refused(
            "role_required",
            "This is a person's token: an agent that held it could approve its own "
            "requests. Get a role's token under “Connect an agent” in the admin.",
        )

    files = [SettingsFile(folder / client.settings)]
    entry = entries.server_entry(name, dialect, url=profile.url if http else None)
    entries.merge_server(files[0], (client.servers_key, dialect), entry, replace=replace)
    if client.hooks and hooks:
        files.append(SettingsFile(folder / client.hooks))
        entries.merge_hooks(files[1])

    texts = {file.path: file.text for file in files if file.text != file.original}
    if not (skill := folder / client.skills / SKILL).exists():
        texts[skill] = Path(__file__).with_name("skill.md").read_text(encoding="utf-8")
    private = profiles.file_for(folder)
    if saved.get(name) != profile:
        texts = {private: profiles.as_text(folder, saved | {name: profile}), **texts}
    _write_all(texts, private)

    then = f"Export PORTAL_TOKEN. {client.then}" if http else client.then
    changed = [str(path.relative_to(folder) if path != private else path) for path in texts]
    output.show({"client": name, "address": me["address"], "url": profile.url, "changed": changed, "next": then}, _tell)


def _profile(saved: profiles.Profile | None, token: str | None, url: str | None) -> profiles.Profile:
    url = (url or (saved.url if saved else profiles.DEFAULT_URL)).strip().rstrip("/")
    if not token and saved and saved.url == url:
        return saved
    if not token:
        token = click.prompt("The role's token", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()
    if not token.strip():
        raise click.UsageError("Give a role's token with --token. The admin's “Connect an agent” page makes one.")
    return profiles.Profile(url, token.strip())


def _write_all(texts: dict[Path, str], private: Path) -> None:
    for path in texts:
        # Looked at first, so that one file that cannot be written leaves the others alone.
        holder = next(place for place in path.resolve().parents if place.exists())
        if not (holder.is_dir() and os.access(holder, os.W_OK)):
            raise Refused("bad_settings", f"Cannot write {path}: {holder} is not a folder that you may write in.")
    for path, text in texts.items():
        try:
            settings_files.write(path, text, private=path == private)
        except OSError as error:
            raise Refused("bad_settings", f"Cannot write {path}: {error.strerror}. Run this again.") from None


def _tell(result: Json) -> None:
    output.say(f"{CLIENTS[result['client']].title} is connected to {result['url']} as {result['address']}.")
    for path in result["changed"]:
        output.say(f"  wrote {path}")
    output.say(result["next"] if result["changed"] else "Nothing needed to change.")
