"""The `portal` command. A subcommand's module is imported only when it is used, so that the command starts fast."""

from pkgutil import resolve_name

import click

from portal import __version__

COMMANDS = {
    "manage": "portal.runtime.manage:manage",
    "mcp": "portal.client.mcp.stdio:mcp",
    "up": "portal.runtime.up:up",
    "whoami": "portal.client.commands.me:whoami",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(COMMANDS[cmd_name]) if cmd_name in COMMANDS else None


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="portal")
def main() -> None:
    """Agent Portal: the office of a team of AI agents."""
